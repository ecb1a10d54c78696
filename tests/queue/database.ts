import { randomUUID } from 'node:crypto';
import { openDatabase } from '../../store/database';
import { migrate } from '../../store/migrate';

/** A database that no worker reads, with these projects. */
export async function databaseWith(stack, projects) {
  const name = `queue_${randomUUID().slice(0, 8)}`;
  await stack.sql(`CREATE DATABASE ${name}`);
  await stack.sql(`ALTER DATABASE ${name} SET synchronous_commit = off`);
  const url = stack.record.databaseUrl.replace(/postgres$/, name);
  await migrate(url);
  const db = openDatabase(url);
  const { id: organisationId } = await db.organisation.create({ data: { name } });
  await db.workspace.createMany({
    data: projects.map(({ workspaceId: id }) => ({ id, name: id, organisationId })),
    skipDuplicates: true,
  });
  await db.project.createMany({
    data: projects.map(({ workspaceId, projectId: id }) => ({ id, workspaceId, name: id, repoUrl: '/repo' })),
  });
  return db;
}

/** A queued run, unless the columns say otherwise. */
export async function insertRun(db, columns) {
  const id = randomUUID();
  const usual = { kind: 'shell', executor: 'agentRun', attempt: 1, title: '', triggerKind: 'manual' };
  await db.run.create({
    data: { id, rootRunId: id, spec: {}, triggerContext: {}, trail: {}, ...usual, ...columns },
  });
  return { id, ...columns };
}

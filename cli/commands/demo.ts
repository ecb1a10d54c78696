// `runtree demo`: a real batch on a repository of its own, with scripts in place of the agents.
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { RuntreeClient } from '../../client';
import type { BatchInput } from '../../domain/batch/request';
import type { Project } from '../../domain/project/project';
import { readStackRecord } from '../../server/home';
import { PACKAGE_ROOT, readSettings } from '../../server/settings';
import { EXIT } from '../exit';
import { readSettingsFile } from '../input';
import { renderSummary, shortId } from '../render';
import { openSession, type Program, type Session } from '../session';
import { startWithoutAgents } from '../stack/background-image';
import { makeExampleRepository } from '../stack/example-repository';
import { detachOnInterrupt } from '../watch';
import { watchBatch } from '../watch-batch';

const BACKLOG = join(PACKAGE_ROOT, 'examples/demo/backlog.yaml');

export function addDemoCommand(program: Program): void {
  program
    .command('demo')
    .description('Play a small night on a sample repository, without a model key')
    .action(async () => {
      const session = openSession(program);
      const { client, out } = session;
      const project = await createShop(client);
      const { run, batch } = await playNight(session, project);
      if (!batch.approvalId) {
        process.exitCode = EXIT.failed;
        return out.result(run, (paint) => renderSummary(run, paint));
      }
      const url = `${client.url}/today`;
      out.result(
        { runId: run.id, ...batch, url },
        () => `It is morning. Review the items, and land them:
  ${url}
\`runtree sign-in-link\` signs you in. \`runtree tree ${shortId(run)}\` shows every step of the night.
What you land appears in: git -C ${project.repoUrl} log`,
      );
    });
}

async function playNight(session: Session, project: Project): ReturnType<typeof watchBatch> {
  const { client, out } = session;
  const backlog = (await readSettingsFile(BACKLOG)) as Omit<BatchInput, 'projectId'>;
  const started = await startWithoutAgents(client, project, () =>
    client.call('POST /batches', { ...backlog, projectId: project.id }),
  );
  out.note(`A small shop hands over its backlog, as the project ${project.name}.
Scripts play the agents, so no model is called. The sandboxes, tests and merges are real.
The backlog and its scripts: ${BACKLOG}
`);

  detachOnInterrupt(started, out);
  return watchBatch(session, started, (now) => now.batch.approvalId !== null || now.run.finishedAt !== null);
}

/** Each time in a new repository and project, so that an earlier demo is left as it is. */
async function createShop(client: RuntreeClient): Promise<Project> {
  const { home } = readSettings();
  if (client.url !== readStackRecord(home).url) {
    throw new Error(
      'The demo keeps its repository on this machine, so it needs a Runtree that `runtree up` or `npm start` runs here.',
    );
  }
  const name = await freeName(client);
  const folder = await mkdtemp(join(home, 'demo-'));
  try {
    const repoUrl = await makeExampleRepository('demo/shop', folder, 'Add up a cart');
    return await client.createProject({ name, repoUrl, baseBranch: 'main' });
  } catch (error) {
    await rm(folder, { recursive: true });
    throw error;
  }
}

async function freeName(client: RuntreeClient): Promise<string> {
  for (let number = 1; ; number++) {
    const name = number === 1 ? 'demo' : `demo-${number}`;
    if ((await client.projects({ name })).items.length === 0) return name;
  }
}

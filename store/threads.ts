// The runs and questions that belong to an issue or a pull request.
import type { Thread } from '../domain/forge/forge';
import type { Run } from '../domain/run/run';
import type { StoredRun } from '../domain/run/stored';
import type { Db } from './database';
import { Prisma } from './generated/client';
import { loadRuns } from './runs';

const MAX_QUESTIONS = 100;

/** The latest questions of the roots, and of the items of batches, that report to this thread. */
export async function selectQuestionIds(
  db: Db,
  projectId: string,
  { kind, number }: Thread,
): Promise<string[]> {
  const pullRequest = Prisma.sql`own.input #>> '{revision,pullRequestNumber}'`;
  const isOnThread =
    kind === 'issue'
      ? Prisma.sql`own.input #>> '{issue,number}' = ${String(number)} AND ${pullRequest} IS NULL`
      : Prisma.sql`${pullRequest} = ${String(number)}`;
  const questions = await db.$queryRaw<{ id: string }[]>`
    SELECT questions.id FROM questions
    JOIN runs asker ON asker.id = questions.run_id JOIN runs own ON own.id IN (asker.root_run_id, asker.ancestor_ids[2])
    WHERE asker.project_id = ${projectId}::uuid AND ${isOnThread}
    ORDER BY asked_at DESC LIMIT ${MAX_QUESTIONS}`;
  return questions.map(({ id }) => id);
}

/** Of the run, or of any below it. */
export async function findLatestQuestionId(db: Db, { id, rootRunId }: Run): Promise<string | undefined> {
  const where = { run: { rootRunId, OR: [{ id }, { ancestorIds: { has: id } }] } };
  return (await db.question.findFirst({ where, orderBy: { askedAt: 'desc' } }))?.id;
}

/** The last visit that has read the issue, in each batch that is open. */
export async function loadOpenItemsOn(db: Db, projectId: string, issueNumber: number): Promise<StoredRun[]> {
  const batches = await db.run.findMany({
    where: {
      projectId,
      parentRunId: null,
      status: { in: ['queued', 'running', 'waiting'] },
      spec: { path: ['type'], equals: 'batch' },
    },
    select: { id: true },
  });
  const input = { path: ['issue', 'number'], equals: issueNumber };
  const visits = await loadRuns(db, { parentRunId: { in: batches.map(({ id }) => id) }, input });
  return [...new Map(visits.map((visit) => [visit.parentRunId, visit])).values()];
}

/** Those that have not begun have only a link, which may be to another repository's issue. */
export function loadUnfinishedRootsOn(db: Db, projectId: string, issueNumber: number): Promise<StoredRun[]> {
  const hasNumber = { path: ['issue', 'number'], equals: issueNumber };
  return loadRuns(db, {
    projectId,
    parentRunId: null,
    status: { in: ['queued', 'running', 'waiting'] },
    OR: [{ input: hasNumber }, { spec: hasNumber }],
  });
}

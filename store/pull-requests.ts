import type { Scope } from '../domain/common/shapes';
import type { PullRequestAddress, PullRequestLink } from '../domain/publishing/publication';
import { FAILING, type FollowedPullRequest } from '../domain/pull-request/followed';
import { AT_ONCE } from '../domain/pull-request/pace';
import type { StoredRun } from '../domain/run/stored';
import { deliveredBy } from '../domain/usage/outcomes';
import type { Db } from './database';
import type { Prisma } from './generated/client';
import { recordOutcome, recordOutcomeOfPullRequest } from './outcomes';

type State = PullRequestLink['state'];

/** The numbers of a project's pull requests that Runtree has published to, the newest first. */
export async function selectPullRequestNumbers(db: Db, projectId: string, limit: number): Promise<number[]> {
  const rows = await db.$queryRaw<{ number: number }[]>`
    SELECT DISTINCT pull_request_number AS number FROM publications
    WHERE project_id = ${projectId}::uuid AND pull_request_number IS NOT NULL
    ORDER BY number DESC LIMIT ${limit}`;
  return rows.map(({ number }) => number);
}

/** For a run that has linked its publication to a pull request. Returns the link with its state. */
export async function followPullRequest(
  tx: Db,
  run: StoredRun,
  { number, url }: PullRequestAddress,
): Promise<PullRequestLink> {
  const { id: runId, workspaceId, projectId } = run;
  const { branch, base, origin, commit, pushedAt } = await tx.publication.findUniqueOrThrow({
    where: { runId },
  });
  const published = { runId, commit, head: commit, baseCommit: origin, publishedAt: new Date() };
  await tx.pullRequest.createMany({
    data: { workspaceId, projectId, number, url, branch, base, ...published },
    skipDuplicates: true,
  });
  // Work that was held back has changed nothing there.
  if (pushedAt) {
    const unchecked = {
      standing: null,
      checkRunId: null,
      behindSince: null,
      checkDueAt: null,
      checkedAt: null,
    };
    await tx.pullRequest.updateMany({
      where: { projectId, url, commit: { not: commit } },
      data: { ...published, ...unchecked, sendBack: 'allowed' },
    });
  }
  const { state } = await tx.pullRequest.update({
    where: { projectId_url: { projectId, url } },
    data: { readDueAt: new Date() },
  });
  if (pushedAt) await recordOutcome(tx, deliveredBy(run), state as State);
  return { number, url, state: state as State };
}

/** Those that have waited longest for the forge to be asked come first. */
export async function loadPullRequests(
  db: Db,
  where: Prisma.PullRequestWhereInput,
): Promise<FollowedPullRequest[]> {
  return (await db.pullRequest.findMany({ where, orderBy: { readDueAt: 'asc' } })) as FollowedPullRequest[];
}

/** Does nothing if another commit has been published since the row was read. */
export async function updatePullRequest(
  db: Db,
  { id, commit }: FollowedPullRequest,
  data: Partial<FollowedPullRequest>,
): Promise<void> {
  await db.pullRequest.updateMany({ where: { id, commit }, data });
}

/** Shows the state on every run that links the pull request, and returns those runs' ids. */
export async function recordPullRequestState(
  tx: Db,
  { projectId, number, url }: PullRequestAddress & { projectId: string },
  state: State,
): Promise<string[]> {
  // No run is older than the first tree that published, which spares reading the project's others.
  const linking = await tx.$queryRaw<{ id: string; rootRunId: string }[]>`
    SELECT id, root_run_id AS "rootRunId" FROM runs
    WHERE project_id = ${projectId}::uuid AND pull_request ->> 'url' = ${url} AND position >= (
      SELECT min(roots.position) FROM publications JOIN runs roots ON roots.id = publications.root_run_id
      WHERE publications.project_id = ${projectId}::uuid AND pull_request_number = ${number}
    )`;
  const rootIds = [...new Set(linking.map(({ rootRunId }) => rootRunId))].sort();
  await tx.$executeRaw`
    SELECT pg_advisory_xact_lock(hashtextextended(id::text, 0)) FROM unnest(${rootIds}::uuid[]) AS id`;
  await tx.pullRequest.updateMany({
    where: { projectId, url, state: { not: state } },
    data: { state, closedAt: state === 'open' ? null : new Date() },
  });
  const ids = linking.map(({ id }) => id);
  await tx.$executeRaw`
    UPDATE runs SET pull_request = pull_request || jsonb_build_object('state', ${state}::text)
    WHERE id = ANY (${ids}::uuid[]) AND pull_request ->> 'url' = ${url}`;
  await recordOutcomeOfPullRequest(tx, projectId, { number, url, state });
  return ids;
}

/** Whether a pull request at this commit has been found not to pass on its present base. */
export async function failsOnBase(db: Db, projectId: string, commit: string): Promise<boolean> {
  const where = { projectId, state: 'open', commit, standing: { in: FAILING } };
  return (await db.pullRequest.count({ where })) > 0;
}

/** The checks of its present head on its present base. */
export async function countChecks(
  db: Db,
  { projectId, number, head, baseCommit, runId }: FollowedPullRequest,
): Promise<number> {
  const spec = JSON.stringify({ type: 'base_check', pullRequestNumber: number, head, ref: baseCommit });
  const [{ count }] = await db.$queryRaw<[{ count: number }]>`
    SELECT count(*)::int AS count FROM runs
    WHERE project_id = ${projectId}::uuid AND position > (SELECT position FROM runs WHERE id = ${runId}::uuid)
      AND is_background AND parent_run_id IS NULL AND spec @> ${spec}::jsonb`;
  return count;
}

/** For a webhook, which names no project. Asking about another project's pull request of that number does no harm. */
export async function readPullRequestsNow(
  db: Db,
  workspaceId: string,
  number: number,
  projectIds?: string[],
): Promise<void> {
  await db.pullRequest.updateMany({
    where: {
      workspaceId,
      number,
      projectId: projectIds && { in: projectIds },
      state: { in: ['open', 'closed'] },
    },
    data: { readDueAt: AT_ONCE },
  });
}

export interface FollowedProject extends Scope {
  projectId: string;
  /** Of the latest of its pull requests that are open. */
  lastPublishedAt: Date | null;
  /** Whether one of them is due to be read or checked, or has a check that has ended. */
  isDue: boolean;
}

/** Those with a pull request that is open, or has something due. An archived project is left alone. */
export function selectFollowedProjects(db: Db): Promise<FollowedProject[]> {
  return db.$queryRaw`
    SELECT pull.workspace_id AS "workspaceId", pull.project_id AS "projectId",
      max(published_at) FILTER (WHERE state = 'open') AS "lastPublishedAt",
      bool_or(read_due_at <= now() OR check_due_at <= now() OR finished_at IS NOT NULL) IS TRUE AS "isDue"
    FROM pull_requests pull JOIN projects ON projects.id = pull.project_id LEFT JOIN runs ON runs.id = open_check_run_id
    WHERE projects.archived_at IS NULL AND (state = 'open' AND read_due_at IS NOT NULL OR read_due_at <= now())
    GROUP BY 1, 2`;
}

/** Whatever has been published since. */
export async function setOpenCheck(
  db: Db,
  { id }: FollowedPullRequest,
  openCheckRunId: string | null,
): Promise<void> {
  await db.pullRequest.update({ where: { id }, data: { openCheckRunId } });
}

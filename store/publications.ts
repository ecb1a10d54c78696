import type { Scope } from '../domain/common/shapes';
import type { ReviewPolicy } from '../domain/policy/policy';
import type { Publication, PullRequestAddress } from '../domain/publishing/publication';
import type { StoredRun } from '../domain/run/stored';
import { type Db, json } from './database';
import { Prisma } from './generated/client';
import { enqueue } from './jobs';
import { followPullRequest } from './pull-requests';

const INTERNAL = {
  position: true,
  pushedAt: true,
  postedVerdict: true,
  policy: true,
  waits: true,
  retryAt: true,
} as const;

/** The first record wins, so that a retry goes where the try before it went. */
export async function insertPublication(
  db: Db,
  publication: Omit<Publication, 'pullRequestNumber'>,
): Promise<Publication> {
  await db.publication.createMany({ data: publication, skipDuplicates: true });
  return db.publication.findUniqueOrThrow({ where: { runId: publication.runId }, omit: INTERNAL });
}

export function findPublication(db: Db, runId: string): Promise<Publication | null> {
  return db.publication.findUnique({ where: { runId }, omit: INTERNAL });
}

export async function findRetryTime(db: Db, runId: string): Promise<Date | undefined> {
  return (
    (await db.publication.findUnique({ where: { runId }, select: { retryAt: true } }))?.retryAt ?? undefined
  );
}

/** False if it has waited `maxWaits` times already. */
export async function recordWait(db: Db, runId: string, retryAt: Date, maxWaits: number): Promise<boolean> {
  const { count } = await db.publication.updateMany({
    where: { runId, waits: { lt: maxWaits } },
    data: { retryAt, waits: { increment: 1 } },
  });
  return count > 0;
}

export type PublicationKey =
  | { ownerId: string; base?: string }
  | { branch: string }
  | { commit: string }
  | { pullRequestNumber: number };

/** The latest. Without `pushed` it may be one whose push is under way, as the forge's news of it can come first. */
export async function findPublished(
  db: Db,
  { workspaceId }: Scope,
  projectId: string,
  { pushed, ...key }: PublicationKey & { pushed?: true },
): Promise<Publication | null> {
  return db.publication.findFirst({
    where: { ...key, projectId, pushedAt: pushed && { not: null }, run: { workspaceId } },
    orderBy: { position: 'desc' },
    omit: INTERNAL,
  });
}

/** Also those whose push may not have arrived. */
export async function selectPublicationsOn(
  db: Db,
  projectId: string,
  branch: string,
): Promise<Publication[]> {
  return db.publication.findMany({ where: { projectId, branch }, omit: INTERNAL });
}

/** The runs above show it too. It is written even if the run was cancelled meanwhile, since it has happened. */
export async function recordPush(tx: Db, run: StoredRun, branch: string): Promise<void> {
  await tx.publication.updateMany({
    where: { runId: run.id, pushedAt: null },
    // A landing learns only by trying whether it may push to the base itself.
    data: { pushedAt: new Date(), branch },
  });
  await tx.run.updateMany({ where: { id: { in: [...run.ancestorIds, run.id] } }, data: { branch } });
  await queueStatus(tx, run, run.commit);
}

/** Has the status of a pushed commit brought up to date with the gates of the run's tree. Only a workflow has gates. */
export async function queueStatus(tx: Db, run: StoredRun, commit: string | null): Promise<void> {
  if (!commit || (run.kind !== 'workflow' && !run.parentRunId)) return;
  const { projectId, rootRunId } = run;
  const pushes = await tx.publication.findMany({
    where: { projectId, commit, pushedAt: { not: null } },
    select: { runId: true, rootRunId: true, branch: true },
  });
  const own = pushes.filter((push) => push.rootRunId === rootRunId);
  const reused = pushes.length > 0 && own.length === 0 && (await reusedBranch(tx, run));
  for (const { runId } of reused ? pushes.filter(({ branch }) => branch === reused) : own) {
    await enqueue(tx, { id: runId, kind: 'status', ownerId: rootRunId, data: { rootRunId } });
  }
}

/**
 * A replay from a node after the push pushes nothing itself, but its gates judge the same commit.
 * Unless it has succeeded, only its failures count: it may have ended before a gate that had failed.
 */
async function reusedBranch(tx: Db, run: StoredRun): Promise<string | null> {
  const select = { branch: true, status: true };
  const root = await tx.run.findUniqueOrThrow({ where: { id: run.rootRunId }, select });
  return run.kind === 'gate' || root.status === 'succeeded' ? root.branch : null;
}

/** Null unless the run has pushed its commit. */
export function findPush(
  db: Db,
  runId: string,
): Promise<{ commit: string; branch: string; postedVerdict: string | null } | null> {
  const select = { commit: true, branch: true, postedVerdict: true };
  return db.publication.findFirst({ where: { runId, pushedAt: { not: null } }, select });
}

export async function recordPostedVerdict(db: Db, runId: string, postedVerdict: string): Promise<void> {
  await db.publication.updateMany({ where: { runId }, data: { postedVerdict } });
}

export async function recordPolicy(db: Db, runId: string, policy: ReviewPolicy): Promise<void> {
  await db.publication.updateMany({ where: { runId }, data: { policy } });
}

/** The policy that the commit had met when it was last pushed. */
export async function findPolicyMet(db: Db, projectId: string, commit: string): Promise<ReviewPolicy | null> {
  const push = await db.publication.findFirst({
    where: { projectId, commit, pushedAt: { not: null }, policy: { not: Prisma.DbNull } },
    orderBy: { position: 'desc' },
    select: { policy: true },
  });
  return (push?.policy ?? null) as ReviewPolicy | null;
}

export async function recordPullRequest(tx: Db, run: StoredRun, address: PullRequestAddress): Promise<void> {
  await tx.publication.updateMany({ where: { runId: run.id }, data: { pullRequestNumber: address.number } });
  const link = await followPullRequest(tx, run, address);
  await tx.run.updateMany({
    where: { id: { in: [...run.ancestorIds, run.id] } },
    data: { pullRequest: json(link) },
  });
}

/** For a run that stands for an earlier one. */
export async function copyPublishing(
  tx: Db,
  run: StoredRun,
  { branch, pullRequest }: StoredRun,
): Promise<void> {
  if (!branch && !pullRequest) return;
  await tx.run.updateMany({
    where: { id: { in: [...run.ancestorIds, run.id] } },
    data: { branch, pullRequest: json(pullRequest) },
  });
}

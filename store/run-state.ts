// The writes that move a run through its life.
import type { PinnedConfig } from '../domain/environment/config';
import type { IssueText } from '../domain/forge/issue';
import type { Halt } from '../domain/network/gateway';
import type { Question } from '../domain/run/message';
import type { Run } from '../domain/run/run';
import type { RunEnd, RunFields, SandboxRun, StoredRun } from '../domain/run/stored';
import type { Turn } from '../domain/run/turn';
import { type Db, json } from './database';
import type { Prisma } from './generated/client';

/** Without `select`, Prisma would send the whole row back. */
async function change(db: Db, id: string, data: Prisma.RunUncheckedUpdateInput): Promise<void> {
  await db.run.update({ where: { id }, data, select: { id: true } });
}

export async function markActive(db: Db, run: StoredRun, status: 'running' | 'waiting'): Promise<void> {
  await db.run.updateMany({
    where: { id: run.id, finishedAt: null },
    data: { status, startedAt: run.startedAt ?? new Date() },
  });
}

export async function markQueued(db: Db, id: string): Promise<void> {
  await db.run.updateMany({
    where: { id, status: 'waiting' },
    data: { status: 'queued', question: json(null) },
  });
}

/** The run gives up its container, its slot and its share of the budgets, and forgets how the container ended. */
export async function markNextTurn(db: Db, run: SandboxRun, question: Question | null): Promise<void> {
  const { id, commit, spec } = run;
  await change(db, id, {
    turn: run.turn + 1,
    turnCommits: commit && !spec.readOnly ? { push: commit } : undefined,
    status: question ? 'waiting' : 'queued',
    question: json(question),
    output: json(null),
    engine: null,
    containerId: null,
    reservedUsd: null,
  });
  await db.sandboxFact.deleteMany({ where: { runId: id } });
}

/** The first commit recorded wins, so that a retry cannot move a run onto a branch that has advanced. */
export async function pinOrigin(db: Db, id: string, commit: string): Promise<string> {
  await db.run.updateMany({
    where: { id, originCommit: null },
    data: { originCommit: commit, baseCommit: commit },
  });
  const { originCommit } = await db.run.findUniqueOrThrow({ where: { id }, select: { originCommit: true } });
  return originCommit ?? commit;
}

/** The first file recorded wins, so that all sandboxes of a tree have the same settings. */
export async function pinRepoConfig(db: Db, rootRunId: string, config: PinnedConfig): Promise<PinnedConfig> {
  const [row] = await db.$queryRaw<{ pinned: PinnedConfig }[]>`
    UPDATE runs SET repo_config = coalesce(repo_config, ${JSON.stringify(config)}::jsonb)
    WHERE id = ${rootRunId}::uuid RETURNING repo_config AS pinned`;
  return row?.pinned ?? config;
}

export async function recordIssue(db: Db, id: string, issue: IssueText): Promise<void> {
  await db.$executeRaw`
    UPDATE runs SET input = ${JSON.stringify({ issue })}::jsonb || input WHERE id = ${id}::uuid`;
}

export async function recordContainer(
  db: Db,
  { id, turn }: Turn,
  container: Pick<Run, 'containerId' | 'image' | 'imageReason'>,
): Promise<void> {
  await db.run.updateMany({ where: { id, turn, finishedAt: null }, data: container });
}

export async function recordHalt(db: Db, id: string, halt: Halt): Promise<void> {
  await change(db, id, { halt: json(halt) });
}

export async function recordOutput(db: Db, id: string, output: unknown): Promise<void> {
  await db.run.updateMany({ where: { id, finishedAt: null }, data: { output: json(output) } });
}

/** Of two workers that collect one run, the first wins. */
export async function recordCommit(
  db: Db,
  { id, commit: before }: Pick<Run, 'id' | 'commit'>,
  { commit, changes }: Pick<Run, 'commit' | 'changes'>,
): Promise<void> {
  await db.run.updateMany({ where: { id, commit: before }, data: { commit, changes: json(changes) } });
}

export async function markContinued(db: Db, id: string, continuedInRunId: string): Promise<void> {
  await change(db, id, { continuedInRunId });
}

export async function markCancelRequested(db: Db, ids: string[]): Promise<void> {
  await db.run.updateMany({
    where: { id: { in: ids }, cancelRequestedAt: null },
    data: { cancelRequestedAt: new Date() },
  });
}

export async function setWakeDue(db: Db, ids: string[], due: boolean): Promise<void> {
  const where = { id: { in: ids }, wakeDueAt: due ? null : { not: null } };
  await db.run.updateMany({ where, data: { wakeDueAt: due ? new Date() : null } });
}

export async function recordSeen(db: Db, id: string, lastSeen: RunFields['lastSeen']): Promise<void> {
  await db.run.updateMany({ where: { id, finishedAt: null }, data: { lastSeen: json(lastSeen) } });
}

/**
 * The run gives up its slot, and needs no container even if Temporal has to start it anew.
 * Its results are stored now, since the pull request tells of them.
 */
export async function markPublishing(
  db: Db,
  id: string,
  { output, exitCode, ...pendingEnd }: RunEnd,
): Promise<void> {
  const data = { pendingEnd: json(pendingEnd), output: json(output), exitCode, executor: 'stepRun' };
  await change(db, id, data);
}

export async function markFinished(
  db: Db,
  run: StoredRun,
  { failure, output, changes, trail, ...end }: RunEnd,
): Promise<void> {
  const documents = {
    failure: json(failure),
    output: output === undefined ? undefined : json(output),
    changes: changes ?? undefined,
    trailLeft: json(trail),
    pendingEnd: json(null),
    lastSeen: json(null),
    question: json(null),
  };
  await change(db, run.id, { ...end, ...(documents as object), finishedAt: new Date() });
}

/** A workflow run waits while all of its unfinished children do. Returns whether its status changed. */
export async function deriveStatus(db: Db, id: string): Promise<boolean> {
  const changed = await db.$executeRaw`
    WITH derived AS (
      SELECT CASE WHEN bool_and(status = 'waiting') THEN 'waiting' ELSE 'running' END::run_status AS status
      FROM runs WHERE parent_run_id = ${id}::uuid AND status IN ('queued', 'running', 'waiting')
    )
    UPDATE runs SET status = derived.status FROM derived
    WHERE id = ${id}::uuid AND runs.status IN ('running', 'waiting') AND runs.status <> derived.status`;
  return changed > 0;
}

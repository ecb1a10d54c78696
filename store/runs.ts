import { randomUUID } from 'node:crypto';
import type { Page } from '../domain/common/page';
import { pick } from '../domain/common/pick';
import { conflict, notFound } from '../domain/common/refusal';
import type { Scope } from '../domain/common/shapes';
import type { PinnedConfig } from '../domain/environment/config';
import { withNextSteps } from '../domain/run/next-steps';
import type { RunQuery } from '../domain/run/requests';
import { Run } from '../domain/run/run';
import type { RunSpec } from '../domain/run/spec';
import type { RunFields, StoredRun, TypeName } from '../domain/run/stored';
import type { TimedRun } from '../domain/run/tree';
import { NO_USAGE } from '../domain/usage/budget';
import { EMPTY_TRAIL } from '../domain/workflow/trail';
import { type Db, iso } from './database';
import { isWorkspaceClosed } from './deleted-workspaces';
import { Prisma, type Run as RunRow } from './generated/client';
import { oneOf, pageArguments, toPage } from './paging';
import { titleFilters } from './title-search';

type Always = 'kind' | 'projectId' | 'attempt' | 'spec' | 'triggerKind' | 'triggerContext';
type Placement = 'rootRunId' | 'parentRunId' | 'ancestorIds' | 'nodeId' | 'visit' | 'retry' | 'follows';
type Start =
  'taskId' | 'input' | 'trail' | 'originCommit' | 'baseCommit' | 'commit' | 'changes' | 'followUpOfRunId';
type Replay = 'replayOfRunId' | 'replayPath' | 'reusedFromRunId';

export type NewRun = Pick<RunFields, Always> &
  Partial<
    Pick<RunFields, Placement | Start | Replay | 'priority' | 'isUnattended'> & {
      idempotencyKey: string;
      requestHash: string;
      repoConfig: PinnedConfig;
      isBackground: boolean;
    }
  >;

/** A new run, before it is known what triggered it. */
export type PlannedRun = Omit<NewRun, 'triggerKind' | 'triggerContext'>;

export async function insertRun(
  db: Db,
  { workspaceId }: Scope,
  run: NewRun & Pick<RunFields, 'executor' | 'pieceId'>,
): Promise<StoredRun> {
  const id = randomUUID();
  const defaults = { id, rootRunId: id, workspaceId, title: run.spec.title, trail: EMPTY_TRAIL };
  const data: unknown = { ...defaults, ...run, changes: run.changes ?? undefined };
  const row = await db.run
    .create({ data: data as Prisma.RunUncheckedCreateInput })
    .catch((error: unknown) => {
      throw isWorkspaceClosed(error) ? conflict('The workspace has been deleted.') : error;
    });
  return toStoredRun(row);
}

export async function readRun(db: Db, { workspaceId }: Scope, id: string): Promise<Run> {
  const row = await db.run.findUnique({ where: { id, workspaceId, deletedAt: null } });
  if (!row) throw notFound('run', id);
  return toRun(row);
}

export async function loadRun(db: Db, id: string): Promise<StoredRun> {
  return toStoredRun(await db.run.findUniqueOrThrow({ where: { id } }));
}

/**
 * The root of the run's tree. A batch's items come without their prompts and their issues' texts, but for those named
 * in `keys`. Each of its thousands of runs would otherwise load them all, many times.
 */
export async function loadRoot(
  db: Db,
  { rootRunId: id }: Pick<StoredRun, 'rootRunId'>,
  keys: string[] = [],
): Promise<StoredRun> {
  const row = await db.run.findUniqueOrThrow({ where: { id }, omit: { spec: true } });
  const [{ spec }] = await db.$queryRaw<[Pick<RunRow, 'spec'>]>`
    SELECT CASE WHEN spec ->> 'type' = 'batch' THEN jsonb_set(spec, '{items}', (
      SELECT coalesce(jsonb_agg(
        CASE WHEN item ->> 'key' = ANY (${keys}::text[]) THEN item ELSE (item - 'handover') || '{"prompt": ""}' END
        ORDER BY place
      ), '[]') FROM jsonb_array_elements(spec -> 'items') WITH ORDINALITY AS items (item, place)
    )) ELSE spec END AS spec FROM runs WHERE id = ${id}::uuid`;
  return toStoredRun({ ...row, spec });
}

/** In order of creation. */
export async function loadRuns(db: Db, where: Prisma.RunWhereInput): Promise<StoredRun[]> {
  return (await db.run.findMany({ where, orderBy: { position: 'asc' } })).map(toStoredRun);
}

/** The attempt that a run took over from, through any number of rate limits. Most runs are their own. */
export async function loadFirstAttempt(db: Db, run: StoredRun): Promise<StoredRun> {
  const [before] = run.input.recovery
    ? await loadRuns(db, { taskId: run.taskId, continuedInRunId: run.id })
    : [];
  return before ? loadFirstAttempt(db, before) : run;
}

/** The run that a tree's root replays or follows up, then the one that that run's tree does, and so on. */
export async function loadPredecessors(db: Db, run: StoredRun): Promise<StoredRun[]> {
  const root = run.parentRunId ? await loadRoot(db, run) : run;
  const id = root.reusedFromRunId ?? root.replayOfRunId ?? root.followUpOfRunId;
  if (!id) return [];
  const before = await loadRun(db, id);
  return [before, ...(await loadPredecessors(db, before))];
}

/** Changes of state anywhere in one tree take turns, so a parent and its children never disagree. */
export async function lockRun(tx: Db, id: string): Promise<StoredRun> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(root_run_id::text, 0)) FROM runs WHERE id = ${id}::uuid`;
  return loadRun(tx, id);
}

/** The run, then all below it in order of creation. */
export async function selectTree(db: Db, { id, rootRunId }: Run): Promise<[TimedRun, ...TimedRun[]]> {
  const rows = await db.run.findMany({
    where: { rootRunId, OR: [{ id }, { ancestorIds: { has: id } }] },
    orderBy: { position: 'asc' },
  });
  const timed = rows.map((row) => ({
    ...toRun(row),
    waitedMs: row.waitedMs + (Date.now() - (row.waitingSince?.getTime() ?? Date.now())),
  }));
  return timed as [TimedRun, ...TimedRun[]];
}

export async function findRunByKey(
  db: Db,
  { workspaceId }: Scope,
  idempotencyKey: string,
): Promise<{ run: Run; requestHash: string | null } | null> {
  const row = await db.run.findUnique({
    where: { workspaceId_idempotencyKey: { workspaceId, idempotencyKey } },
  });
  return row && { run: toRun(row), requestHash: row.requestHash };
}

/** An unfinished replay that does exactly what this one would. */
export async function findActiveReplay(db: Db, planned: PlannedRun): Promise<{ id: string } | null> {
  const { projectId, replayOfRunId, spec, input = {}, replayPath = [] } = planned;
  const same = (value: object): { equals: Prisma.InputJsonObject } => ({ equals: value });
  return db.run.findFirst({
    where: {
      projectId,
      replayOfRunId,
      status: { in: ['queued', 'running', 'waiting'] },
      spec: same(spec),
      input: same(input),
      replayPath: { equals: replayPath },
    },
    select: { id: true },
  });
}

const ASKING = { status: 'waiting', question: { not: Prisma.DbNull } } satisfies Prisma.RunWhereInput;

export async function selectRuns(db: Db, { workspaceId }: Scope, query: RunQuery): Promise<Page<Run>> {
  const moment = (text?: string): Date | undefined => (text ? new Date(text) : undefined);
  const isOfOneTree = query.rootRunId !== undefined || (query.parentRunId ?? 'none') !== 'none';
  const where = {
    workspaceId,
    deletedAt: null,
    isBackground: isOfOneTree ? undefined : query.background === 'true',
    projectId: query.projectId,
    taskId: query.taskId,
    parentRunId: query.parentRunId === 'none' ? null : query.parentRunId,
    rootRunId: query.rootRunId,
    status: oneOf(query.status),
    kind: oneOf(query.kind),
    ...(query.asking && { [query.asking === 'true' ? 'AND' : 'NOT']: ASKING }),
    triggerKind: oneOf(query.triggerKind),
    createdAt: { gte: moment(query.createdAfter), lt: moment(query.createdBefore) },
  };
  const AND = [where, ...(await titleFilters(db, query.search))];
  return toPage(await db.run.findMany(pageArguments(query, { AND })), query, toRun);
}

/** A column reaches the API only once the schema of a run names it. */
const SHOWN = Run.keyof().options;

function toRun(row: RunRow): Run {
  const run = pick(toStoredRun(row), ...SHOWN);
  return { ...run, failure: run.failure && withNextSteps(run.failure, run) };
}

/** The one place where a row's JSON is trusted to have the shape that it was stored with. */
function toStoredRun(row: RunRow): StoredRun {
  return {
    ...row,
    type: (row.spec as RunSpec).type,
    position: Number(row.position),
    usage: row.usage ?? NO_USAGE,
    warning: null,
    whoMayApprove: null,
    queue: null,
    createdAt: row.createdAt.toISOString(),
    startedAt: iso(row.startedAt),
    cancelRequestedAt: iso(row.cancelRequestedAt),
    finishedAt: iso(row.finishedAt),
    logPrunedAt: iso(row.logPrunedAt),
    workPrunedAt: iso(row.workPrunedAt),
  } as unknown as StoredRun;
}

/** Without loading the spec, which may be large. */
export async function readType(db: Db, id: string): Promise<TypeName> {
  const [{ type }] = await db.$queryRaw<[{ type: TypeName }]>`
    SELECT spec ->> 'type' AS type FROM runs WHERE id = ${id}::uuid`;
  return type;
}

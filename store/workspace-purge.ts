// Removes a deleted workspace's rows. Each statement takes a bounded number, so that no transaction grows with the
// workspace. A table that is not listed here goes with its parent's row, by a cascade.
import type { Database } from './database';
import { Prisma } from './generated/client';

const { raw, sql } = Prisma;

const RUNS_AT_ONCE = 200;
const ROWS_AT_ONCE = 5000;
/** Each of these rows takes its blob with it, which may have hundreds of megabytes. */
const BLOBS_AT_ONCE = 20;

/** In an order that their foreign keys allow. */
const RUN_TABLES = [
  'events',
  'sandbox_facts',
  'model_usage',
  'messages',
  'questions',
  'signals',
  'publications',
  'upstreams',
];
const OWN_TABLES = [
  'workflows',
  'profiles',
  'projects',
  'secrets',
  'dismissals',
  'starters',
  'audit_entries',
  'sessions',
  'tokens',
  'members',
];

/** A table, which of its rows go, and how many at once. */
type Rows = [table: string, where: Prisma.Sql, atOnce?: number];

export interface DeletedWorkspace {
  workspaceId: string;
  deletedAt: Date;
}

export function selectDeletedWorkspaces(db: Database): Promise<DeletedWorkspace[]> {
  return db.$queryRaw`
    SELECT id AS "workspaceId", deleted_at AS "deletedAt" FROM workspaces WHERE deleted_at IS NOT NULL ORDER BY deleted_at`;
}

export async function selectLastFinishedRuns(
  db: Database,
  workspaceId: string,
  take: number,
): Promise<string[]> {
  const runs = await db.run.findMany({
    where: { workspaceId },
    select: { id: true },
    orderBy: { finishedAt: 'desc' },
    take,
  });
  return runs.map(({ id }) => id);
}

/** All that could still call another service, or be called by one. */
export async function purgeConnections(
  db: Database,
  workspaceId: string,
  signal: AbortSignal,
): Promise<void> {
  const { own, idsOf } = conditionsFor(workspaceId);
  await deleteAll(db, signal, [
    [
      'jobs',
      sql`owner_id IN ${idsOf('runs')} OR owner_id IN ${idsOf('triggers')} OR owner_id IN ${idsOf('channels')}`,
    ],
    ['pull_requests', own],
    ['deliveries', sql`trigger_id IN ${idsOf('triggers')}`, 200],
    ['triggers', own],
    ['notifications', sql`channel_id IN ${idsOf('channels')}`],
    ['channels', own],
  ]);
}

/** The newest go first, since a run's children are newer than it. */
export async function purgeRuns(db: Database, workspaceId: string, signal: AbortSignal): Promise<void> {
  for (;;) {
    const runs = await db.run.findMany({
      where: { workspaceId },
      select: { id: true },
      orderBy: { position: 'desc' },
      take: RUNS_AT_ONCE,
    });
    if (runs.length === 0) return;
    const oneOfThese = sql`ANY (${runs.map(({ id }) => id)}::uuid[])`;
    const ofRuns = sql`run_id = ${oneOfThese}`;
    await deleteAll(db, signal, [
      ...['artifacts', 'left_aside', 'conversations'].map((table): Rows => [table, ofRuns, BLOBS_AT_ONCE]),
      ...RUN_TABLES.map((table): Rows => [table, ofRuns]),
      ['jobs', sql`owner_id = ${oneOfThese}`],
      ['pieces', sql`id IN (SELECT unnest(ARRAY[id, piece_id]) FROM runs WHERE id = ${oneOfThese})`],
      ['runs', sql`id = ${oneOfThese}`],
    ]);
  }
}

/** Its own row goes last, so that a purge that was cut off is found again. What it spent stays with the organisation. */
export async function purgeRest(db: Database, workspaceId: string, signal: AbortSignal): Promise<void> {
  const { own, idsOf } = conditionsFor(workspaceId);
  const ofProjects = sql`project_id IN ${idsOf('projects')}`;
  // Each engine then removes the volumes that hold these histories.
  await db.$executeRaw`
    UPDATE parts SET expires_at = now() FROM projects
    WHERE ${own} AND starts_with(key, 'history/' || projects.id)`;
  await deleteAll(db, signal, [
    [
      'tasks',
      sql`${own} AND NOT EXISTS (SELECT FROM tasks child WHERE child.parent_task_id = tasks.id)`,
      500,
    ],
    ['work', ofProjects, BLOBS_AT_ONCE],
    ['diffs', ofProjects, BLOBS_AT_ONCE],
    ['snapshots', own, BLOBS_AT_ONCE],
    ['attachments', own, BLOBS_AT_ONCE],
    ['trees', ofProjects],
    ['spending', ofProjects],
    ['last_served', sql`id = ${workspaceId}::uuid OR id IN ${idsOf('projects')}`],
    ['workflow_versions', sql`workflow_id IN ${idsOf('workflows')}`, 500],
    ...OWN_TABLES.map((table): Rows => [table, own]),
    ['workspaces', sql`id = ${workspaceId}::uuid`],
  ]);
}

function conditionsFor(workspaceId: string): { own: Prisma.Sql; idsOf: (table: string) => Prisma.Sql } {
  const own = sql`workspace_id = ${workspaceId}::uuid`;
  return { own, idsOf: (table) => sql`(SELECT id FROM ${raw(table)} WHERE ${own})` };
}

async function deleteAll(db: Database, signal: AbortSignal, all: Rows[]): Promise<void> {
  for (const [table, where, atOnce = ROWS_AT_ONCE] of all) {
    for (let count = 1; count > 0;) {
      signal.throwIfAborted();
      [, count] = await db.$transaction([
        db.$executeRaw`SET LOCAL runtree.pruning = on`,
        db.$executeRaw`
          DELETE FROM ${raw(table)} WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${raw(table)} WHERE ${where} LIMIT ${atOnce}))`,
      ]);
    }
  }
}

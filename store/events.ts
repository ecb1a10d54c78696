import type { Cloud } from '../domain/agent/cloud';
import type { Scope } from '../domain/common/shapes';
import {
  type EventDraft,
  type EventType,
  type RunEvent,
  typesShownAt,
  type Verbosity,
} from '../domain/run/event';
import { notFound } from '../domain/common/refusal';
import type { Obstacles } from '../domain/run/obstacles';
import type { RunStatus } from '../domain/run/status';
import { factsIn, type SandboxFacts } from '../domain/sandbox/sandbox-facts';
import { MB } from '../domain/common/text';
import { withIsoTimes, type Db } from './database';

/** An event, with the place in its source's raw input that it came from. */
export type PlacedEvent = EventDraft & { position: number };

export interface EventBatch {
  source: string;
  /** The position up to which the source has been read. */
  through: number;
  events: PlacedEvent[];
}

/**
 * Stores the events past the source's cursor, with the facts that they state, and advances the cursor. So any number of
 * readers may offer the same input. It is one statement: a worker that freezes cannot do so while holding the run's lock.
 */
export async function appendEvents(
  db: Db,
  runId: string,
  { source, through, events }: EventBatch,
): Promise<void> {
  await db.$executeRaw`
    WITH run AS (
      SELECT id, last_seq, coalesce((cursors ->> ${source}::text)::int, 0) AS cursor
      FROM runs WHERE id = ${runId}::uuid FOR NO KEY UPDATE
    ), stored AS (
      INSERT INTO events (run_id, seq, at, type, text, data)
      SELECT run.id, run.last_seq + row_number() OVER (ORDER BY e.place, line.place),
             coalesce(e.at, now()), e.type, line.text, coalesce(e.data, '{}')
      FROM run, ROWS FROM (
        json_to_recordset(${JSON.stringify(events)}::json)
          AS (position int, at timestamptz, type text, text text, more text[], data jsonb)
      ) WITH ORDINALITY AS e (position, at, type, text, more, data, place),
        unnest(e.text || e.more) WITH ORDINALITY AS line (text, place)
      WHERE e.position > run.cursor
      RETURNING 1
    ), facts AS (
      INSERT INTO sandbox_facts (run_id, name, value)
      SELECT run.id, f.name, f.value
      FROM run, json_to_recordset(${JSON.stringify(latestFacts(events))}::json) AS f (position int, name text, value jsonb)
      WHERE f.position > run.cursor
      ON CONFLICT (run_id, name) DO UPDATE SET value = excluded.value
    )
    UPDATE runs
    SET last_seq = run.last_seq + (SELECT count(*) FROM stored),
        cursors = cursors || jsonb_build_object(${source}::text, ${through}::int)
    FROM run WHERE runs.id = run.id AND run.cursor < ${through}::int`;
}

function latestFacts(events: PlacedEvent[]): object[] {
  const latest = new Map<string, object>();
  for (const event of events) {
    const facts: [string, unknown][] = Object.entries(factsIn(event));
    for (const [name, value] of facts) latest.set(name, { position: event.position, name, value });
  }
  return [...latest.values()];
}

export async function readSandboxFacts(db: Db, runId: string): Promise<SandboxFacts> {
  const rows = await db.sandboxFact.findMany({ where: { runId } });
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

export async function recordOverdue(db: Db, runId: string): Promise<void> {
  const name: keyof SandboxFacts = 'killedAsOverdue';
  await db.sandboxFact.createMany({ data: { runId, name, value: true }, skipDuplicates: true });
}

/** Stores the events of one step in a run's life, however often that step is repeated. */
export async function appendOnce(db: Db, runId: string, step: string, events: EventDraft[]): Promise<void> {
  await appendEvents(db, runId, {
    source: step,
    through: 1,
    events: events.map((event) => ({ ...event, position: 1 })),
  });
}

/** For an event that happens once by itself, and so needs no cursor. */
export async function appendNext(
  db: Db,
  runId: string,
  { type, text, data = {} }: Pick<EventDraft, 'type' | 'text' | 'data'>,
): Promise<void> {
  await db.$executeRaw`
    WITH run AS (UPDATE runs SET last_seq = last_seq + 1 WHERE id = ${runId}::uuid RETURNING id, last_seq)
    INSERT INTO events (run_id, seq, at, type, text, data)
    SELECT id, last_seq, now(), ${type}, ${text}, ${JSON.stringify(data)}::jsonb FROM run`;
}

/** The cloud that answered the run's last model call, if one did. */
export async function selectLastCloud(db: Db, runId: string): Promise<Cloud | undefined> {
  const [call] = await db.$queryRaw<{ cloud: Cloud | null }[]>`
    SELECT data ->> 'cloud' AS cloud FROM events
    WHERE run_id = ${runId}::uuid AND type = 'usage' AND data ->> 'reportedBy' = 'gateway'
    ORDER BY seq DESC LIMIT 1`;
  return call?.cloud ?? undefined;
}

/** The last texts of these types, oldest first. */
export async function selectLastTexts(
  db: Db,
  runId: string,
  types: EventType[],
  take: number,
): Promise<string[]> {
  const rows = await db.event.findMany({
    where: { runId, type: { in: types } },
    orderBy: { seq: 'desc' },
    take,
    select: { text: true },
  });
  return rows.map(({ text }) => text).reverse();
}

const MAX_OBSTACLES = 200;

export async function selectObstacles(db: Db, runId: string): Promise<Obstacles> {
  const rows = await db.$queryRaw<{ host: string | null; misfit: string | null }[]>`
    SELECT data ->> 'refusedHost' AS host, CASE WHEN data ? 'misfit' THEN text END AS misfit FROM events
    WHERE run_id = ${runId}::uuid AND type = 'notice' AND data ?| array['refusedHost', 'misfit']
    ORDER BY seq LIMIT ${MAX_OBSTACLES}`;
  return {
    refusedHosts: [...new Set(rows.flatMap(({ host }) => host ?? []))],
    misfits: [...new Set(rows.flatMap(({ misfit }) => misfit ?? []))],
  };
}

export async function readCursor(db: Db, runId: string, source: string): Promise<number> {
  const { cursors } = await db.run.findUniqueOrThrow({ where: { id: runId }, select: { cursors: true } });
  return (cursors as Record<string, number>)[source] ?? 0;
}

export async function readLogState(
  db: Db,
  { workspaceId }: Scope,
  id: string,
): Promise<{ status: RunStatus; lastSeq: number }> {
  const state = await db.run.findUnique({
    where: { id, workspaceId, deletedAt: null },
    select: { status: true, lastSeq: true },
  });
  if (!state) throw notFound('run', id);
  return state;
}

const MAX_PAGE_BYTES = 8 * MB;

export interface EventRange {
  after: number;
  limit: number;
  verbosity: Verbosity;
}

/** A page ends early when its events are large, which keeps the server's memory flat. */
export async function selectEvents(
  db: Db,
  runId: string,
  { after, limit, verbosity }: EventRange,
): Promise<{ items: RunEvent[]; more: boolean }> {
  const rows = await db.$queryRaw<(Omit<RunEvent, 'at'> & { at: Date; more: boolean })[]>`
    SELECT seq, at, type, text, data, more FROM (
      SELECT *, lead(seq) OVER log IS NOT NULL AS more,
        sum(octet_length(text) + octet_length(data::text))
          OVER (log ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
      FROM (
        SELECT * FROM events
        WHERE run_id = ${runId}::uuid AND seq > ${after} AND type = ANY (${typesShownAt(verbosity)})
        ORDER BY seq LIMIT ${limit + 1}
      ) page
      WINDOW log AS (ORDER BY seq)
    ) sized
    WHERE coalesce(before, 0) < ${MAX_PAGE_BYTES} ORDER BY seq LIMIT ${limit}`;
  const items = rows.map(({ more, ...event }) => withIsoTimes(event));
  return { items, more: rows.at(-1)?.more ?? false };
}

// What a collector has yet to get. The queries name each field that they read, so no prompt or output is even loaded.
import type { TracedEvent } from '../domain/trace/log-spans';
import type { TracedRun } from '../domain/trace/run-span';
import type { Db } from './database';
import { Prisma, type UnsentRun as UnsentRow } from './generated/client';

export type UnsentRun = TracedRun &
  Pick<UnsentRow, 'position' | 'afterSeq' | 'throughSeq'> & { isDeleted: boolean };

/** Longer than any name that is sent, so a cut text never passes for one. */
const MAX_TEXT = 200;
const EVENTS_AT_ONCE = 1000;

/** The members of an event's data that are read. */
const EVENT_FIELDS = [
  ...['status', 'id', 'name', 'isError'],
  ...['model', 'responseModel', 'cloud', 'startedAt', 'errorCode', 'costUsd', 'estimated'],
  ...['inputTokens', 'cachedTokens', 'cacheWriteTokens', 'outputTokens'],
];

/** An idle collector's job is not claimed, and so writes nothing. That of a removed one is, to end. */
export const COLLECTOR_HAS_WORK = Prisma.sql`
  EXISTS (SELECT FROM unsent_runs WHERE collector_id = jobs.id) OR NOT EXISTS (SELECT FROM collectors WHERE id = jobs.id)`;

/** For one collector, or summed over all. */
export function countUnsentRuns(db: Db, collectorId?: string): Promise<number> {
  return db.unsentRun.count({ where: { collectorId } });
}

/** The oldest first. */
export function selectUnsentRuns(db: Db, collectorId: string, limit: number): Promise<UnsentRun[]> {
  return db.$queryRaw<UnsentRun[]>`
    SELECT unsent.position, after_seq AS "afterSeq", through_seq AS "throughSeq",
      run.id, run.root_run_id AS "rootRunId", run.parent_run_id AS "parentRunId", run.kind::text, run.status::text,
      run.outcome, run.node_id AS "nodeId", run.attempt, run.trigger_kind::text AS "triggerKind", run.engine,
      run.exit_code AS "exitCode", run.commit, run.total_cost_usd AS "totalCostUsd", run.unpriced_runs AS "unpricedRuns",
      run.failure ->> 'code' AS "failureCode", run.created_at AS "createdAt", run.finished_at AS "finishedAt",
      run.reused_from_run_id IS NOT NULL AS "isReused",
      coalesce(run.deleted_at, workspaces.deleted_at) IS NOT NULL AS "isDeleted",
      spec.type, spec.agent, spec.model, spec.profile ->> 'provider' AS provider, spec.workflow ->> 'name' AS workflow,
      workspaces.name AS workspace, projects.name AS project,
      EXISTS (SELECT FROM runs WHERE id = run.parent_run_id AND runs.spec ->> 'type' = 'batch') AS "isInBatch",
      (SELECT jsonb_build_object('id', id, 'rootRunId', root_run_id) FROM runs
        WHERE id = coalesce(run.reused_from_run_id, run.follow_up_of_run_id, run.replay_of_run_id)) AS predecessor
    FROM (SELECT * FROM unsent_runs WHERE collector_id = ${collectorId}::uuid ORDER BY position LIMIT ${limit}) unsent
      JOIN runs run ON run.id = unsent.run_id
      JOIN workspaces ON workspaces.id = run.workspace_id
      JOIN projects ON projects.id = run.project_id,
      jsonb_to_record(run.spec) AS spec (type text, agent text, model text, profile jsonb, workflow jsonb)
    ORDER BY unsent.position`;
}

/** From the log's start, since a span that is left may have begun before those that were sent. */
export async function* readTracedEvents(db: Db, { id, throughSeq }: UnsentRun): AsyncGenerator<TracedEvent> {
  for (let after: number | undefined = 0; after !== undefined;) {
    const events: TracedEvent[] = await db.$queryRaw`
      SELECT seq, at, CASE WHEN type IN ('usage', 'debug') THEN 'model_call' ELSE type END AS type, (
        SELECT coalesce(jsonb_object_agg(key, CASE
          WHEN jsonb_typeof(value) = 'string' THEN to_jsonb(left(value #>> '{}', ${MAX_TEXT})) ELSE value
        END), '{}') FROM jsonb_each(data) WHERE key = ANY (${EVENT_FIELDS})
      ) AS data
      FROM events WHERE run_id = ${id}::uuid AND seq > ${after} AND seq <= ${throughSeq} AND (
        type IN ('status', 'tool_call', 'tool_result') OR (type IN ('usage', 'debug') AND data ->> 'reportedBy' = 'gateway')
      )
      ORDER BY seq LIMIT ${EVENTS_AT_ONCE}`;
    yield* events;
    after = events[EVENTS_AT_ONCE - 1]?.seq;
  }
}

/** `sent` has, for each run, the event up to which its spans have arrived. */
export async function markSent(db: Db, sent: Map<UnsentRun, number>): Promise<void> {
  const isWhole = ([{ throughSeq }, seq]: [UnsentRun, number]): boolean => seq >= throughSeq;
  const whole = [...sent].filter(isWhole).map(([{ position }]) => position);
  await db.unsentRun.deleteMany({ where: { position: { in: whole } } });
  for (const [{ position }, seq] of [...sent].filter((entry) => !isWhole(entry))) {
    await db.unsentRun.updateMany({ where: { position, afterSeq: { lt: seq } }, data: { afterSeq: seq } });
  }
}

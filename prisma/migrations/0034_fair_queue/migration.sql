CREATE TYPE "priority" AS ENUM ('high', 'normal', 'low');

ALTER TABLE "tasks" ADD COLUMN "priority" "priority" NOT NULL DEFAULT 'normal';
ALTER TABLE "runs"
  ADD COLUMN "priority" "priority" NOT NULL DEFAULT 'normal',
  ADD COLUMN "is_unattended" BOOLEAN NOT NULL DEFAULT false;

UPDATE "runs" SET "is_unattended" = true
WHERE "status" IN ('queued', 'running', 'waiting') AND "engine" IS NULL AND "turn" = 1
  AND ("is_background" OR "trigger_kind" NOT IN ('manual', 'workflow'));

CREATE TABLE "last_served" (
    "id" UUID NOT NULL,
    "number" BIGINT NOT NULL,
    "overtaken" INTEGER NOT NULL,

    CONSTRAINT "last_served_pkey" PRIMARY KEY ("id")
);

-- Statistics say little of a queue, which may have been empty a second ago. With `IS TRUE`, no other index is taken for its own.
CREATE FUNCTION is_in_queue(status run_status, engine text, executor text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (status = 'queued' AND engine IS NULL AND executor = 'agentRun') IS TRUE;

CREATE INDEX "runs_in_queue" ON "runs" ("project_id", "priority", "is_unattended", "position")
  WHERE is_in_queue("status", "engine", "executor");
CREATE INDEX "runs_holding_slots" ON "runs" ("engine")
  WHERE "status" IN ('queued', 'running') AND "engine" IS NOT NULL AND "pending_end" IS NULL;

-- The first `wanted` queued runs, or all for null, in the order in which they would get slots if none were given back.
CREATE FUNCTION queue_order(wanted integer)
RETURNS TABLE (id uuid, workspace_id uuid, project_id uuid, is_oldest boolean, place integer)
LANGUAGE plpgsql STABLE ROWS 10
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
AS $$
#variable_conflict use_column
DECLARE
  -- The number of slots, by the id of a workspace or a project.
  held jsonb := (
    SELECT jsonb_object_agg(holder, slots) FROM (
      SELECT coalesce(project_id, workspace_id) AS holder, count(*) AS slots FROM runs
      WHERE status IN ('queued', 'running') AND engine IS NOT NULL AND pending_end IS NULL
      GROUP BY GROUPING SETS (project_id, workspace_id)
    ) AS holders
  );
BEGIN
  RETURN QUERY
  -- A line is a project's runs of one urgency. Its first run is found by one step in the index, however long the others are.
  WITH RECURSIVE firsts AS (
    (
      SELECT project_id, priority, is_unattended, position, workspace_id FROM runs
      WHERE is_in_queue(status, engine, executor) ORDER BY 1, 2, 3, 4 LIMIT 1
    )
    UNION ALL
    SELECT next.* FROM firsts, LATERAL (
      SELECT project_id, priority, is_unattended, position, workspace_id FROM runs
      WHERE is_in_queue(status, engine, executor)
        AND (project_id, priority, is_unattended) > (firsts.project_id, firsts.priority, firsts.is_unattended)
      ORDER BY 1, 2, 3, 4 LIMIT 1
    ) AS next
  ), lines AS MATERIALIZED (
    SELECT *, min(position) OVER (PARTITION BY workspace_id) AS oldest,
      coalesce((held -> project_id::text)::integer, 0) AS project_holds,
      coalesce((held -> workspace_id::text)::integer, 0) AS workspace_holds,
      coalesce((SELECT number FROM last_served WHERE id = project_id), 0) AS project_served,
      coalesce((SELECT number FROM last_served WHERE id = workspace_id), 0) AS workspace_served,
      coalesce((SELECT overtaken FROM last_served WHERE id = workspace_id), 0) AS overtaken
    FROM firsts
  ), by_urgency AS (
    -- Here and below, a run counts those ahead of it as holding slots, and as served later than anything so far.
    SELECT run.id, run.position = oldest AS is_oldest, lines.*, row_number() OVER (
      PARTITION BY workspace_id
      ORDER BY priority, is_unattended, project_holds + in_line, in_line, project_served, lines.position
    ) AS rank
    FROM lines, LATERAL (
      SELECT id, position, row_number() OVER (ORDER BY position ROWS CURRENT ROW) AS in_line FROM runs
      WHERE is_in_queue(status, engine, executor)
        AND (project_id, priority, is_unattended) = (lines.project_id, lines.priority, lines.is_unattended)
      ORDER BY position LIMIT wanted
    ) AS run
  ), by_workspace AS (
    -- At most ten runs overtake a workspace's oldest.
    SELECT *, row_number() OVER (
      PARTITION BY workspace_id ORDER BY least(rank, CASE WHEN is_oldest THEN 10 - overtaken END), is_oldest
    ) AS in_workspace
    FROM by_urgency
  )
  SELECT id, workspace_id, project_id, is_oldest, row_number() OVER (
    ORDER BY workspace_holds + in_workspace, in_workspace, workspace_served, oldest
  )::integer AS place
  FROM by_workspace ORDER BY place LIMIT wanted;
END $$;

-- A function, since one statement would read the slots as they were before it got the lock.
CREATE FUNCTION assign_slots(late_after interval, silent_after interval)
RETURNS TABLE (id uuid, engine text)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
AS $$
#variable_conflict use_column
DECLARE
  free text[];
  handed_out bigint;
BEGIN
  PERFORM FROM runs WHERE is_in_queue(status, engine, executor) ORDER BY project_id, priority LIMIT 1;
  IF NOT FOUND THEN RETURN; END IF;
  PERFORM pg_advisory_xact_lock(hashtextextended('slots', 0));

  free := ARRAY(
    WITH live AS (
      SELECT name, slots, rank() OVER (
        ORDER BY checks @> '[{"status": "failed"}]', checks @> '[{"name": "image", "status": "warning"}]', seen_at < now() - late_after
      ) AS shape
      FROM engines
      WHERE slots > 0 AND seen_at > now() - silent_after AND NOT checks @> '[{"name": "disk", "status": "failed"}]'
    )
    SELECT name FROM live, generate_series(
      1 + (SELECT count(*) FROM runs WHERE engine = name AND status IN ('queued', 'running') AND pending_end IS NULL), slots
    ) AS slot
    WHERE shape = 1 ORDER BY slot, name
  );
  IF cardinality(free) = 0 THEN RETURN; END IF;

  handed_out := (SELECT coalesce(max(number), 0) FROM last_served);
  RETURN QUERY
  WITH given AS (
    UPDATE runs SET engine = free[place], is_unattended = false
    FROM queue_order(cardinality(free)) AS next
    WHERE runs.id = next.id AND (status = 'queued') IS TRUE
    RETURNING next.*, runs.engine
  ), noted AS (
    INSERT INTO last_served (id, number, overtaken)
    SELECT coalesce(project_id, workspace_id), handed_out + max(place),
      CASE WHEN project_id IS NULL AND NOT bool_or(is_oldest) THEN count(*) ELSE 0 END
    FROM given GROUP BY GROUPING SETS (project_id, workspace_id)
    ON CONFLICT (id) DO UPDATE SET number = excluded.number,
      overtaken = CASE WHEN excluded.overtaken = 0 THEN 0 ELSE last_served.overtaken + excluded.overtaken END
  )
  SELECT id, engine FROM given ORDER BY place;
END $$;

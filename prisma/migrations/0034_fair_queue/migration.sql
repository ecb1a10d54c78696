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

-- The order of the queue is described in docs/reference/queue.md.
--
-- Statistics say little of a queue, which may have been empty a second ago. So the planner is left no choice: the functions
-- turn off all but index scans, and `IS TRUE` hides a condition from every index but the one that was made for it.

CREATE FUNCTION is_in_queue(status run_status, engine text, executor text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (status = 'queued' AND engine IS NULL AND executor = 'agentRun') IS TRUE;

CREATE FUNCTION holds_slot(status run_status, engine text, pending_end jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN status IN ('queued', 'running') AND engine IS NOT NULL AND pending_end IS NULL;

CREATE FUNCTION works_without_slot(status run_status, executor text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (status IN ('queued', 'running') AND executor <> 'agentRun') IS TRUE;

CREATE INDEX "runs_in_queue" ON "runs" ("project_id", "priority", "is_unattended", "position")
  WHERE is_in_queue("status", "engine", "executor");
CREATE INDEX "runs_holding_slots" ON "runs" ("engine")
  WHERE holds_slot("status", "engine", "pending_end");
CREATE INDEX "runs_working_without_slots" ON "runs" ("root_run_id")
  WHERE works_without_slot("status", "executor");
CREATE INDEX "runs_ended_steps" ON "runs" ("finished_at")
  WHERE "finished_at" IS NOT NULL AND "parent_run_id" IS NOT NULL AND "engine" IS NOT NULL;

-- An engine's name for each of its free slots, the emptiest engines first. Only the engines in the best shape are used.
CREATE FUNCTION free_slots(late_after interval, silent_after interval) RETURNS TABLE (engine text) LANGUAGE sql STABLE
AS $$
  WITH live AS (
    SELECT name, slots,
      (SELECT count(*) FROM runs WHERE runs.engine = name AND holds_slot(status, runs.engine, pending_end)) AS busy,
      rank() OVER (
        ORDER BY checks @> '[{"status": "failed"}]', checks @> '[{"name": "image", "status": "warning"}]', seen_at < now() - late_after
      ) AS shape
    FROM engines
    WHERE slots > 0 AND seen_at > now() - silent_after AND NOT checks @> '[{"name": "disk", "status": "failed"}]'
  )
  SELECT name FROM live, generate_series(busy + 1, slots) AS slot WHERE shape = 1 ORDER BY slot, name
$$;

-- A line is a project's queued runs of one urgency. Each is found by one step in the index, however long the others are.
CREATE FUNCTION queue_lines()
RETURNS TABLE (workspace_id uuid, project_id uuid, priority priority, is_unattended boolean, first_position bigint)
LANGUAGE sql STABLE
AS $$
  WITH RECURSIVE line AS (
    (
      SELECT workspace_id, project_id, priority, is_unattended, position FROM runs
      WHERE is_in_queue(status, engine, executor)
      ORDER BY project_id, priority, is_unattended, position LIMIT 1
    )
    UNION ALL
    SELECT next.* FROM line, LATERAL (
      SELECT workspace_id, project_id, priority, is_unattended, position FROM runs
      WHERE is_in_queue(status, engine, executor)
        AND (project_id, priority, is_unattended) > (line.project_id, line.priority, line.is_unattended)
      ORDER BY project_id, priority, is_unattended, position LIMIT 1
    ) AS next
  )
  SELECT * FROM line
$$;

-- The first `wanted` queued runs, or all for null, in the order in which they would get slots if none were given back.
-- So a run counts those ahead of it as holding slots, and as served later than anything so far.
CREATE FUNCTION queue_order(wanted integer)
RETURNS TABLE (id uuid, workspace_id uuid, project_id uuid, priority priority, is_unattended boolean, is_oldest boolean, place integer)
LANGUAGE plpgsql STABLE ROWS 10
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
AS $$
#variable_conflict use_column
DECLARE
  max_overtaken constant integer := 10;
  -- The number of slots, by the id of a workspace or a project.
  held constant jsonb := (
    SELECT jsonb_object_agg(holder, slots) FROM (
      SELECT coalesce(project_id, workspace_id) AS holder, count(*) AS slots FROM runs
      WHERE holds_slot(status, engine, pending_end) GROUP BY GROUPING SETS (project_id, workspace_id)
    ) AS holders
  );
BEGIN
  RETURN QUERY
  WITH lines AS MATERIALIZED (
    SELECT *, min(first_position) OVER (PARTITION BY workspace_id) AS oldest_position,
      coalesce((held -> project_id::text)::integer, 0) AS project_holds,
      coalesce((held -> workspace_id::text)::integer, 0) AS workspace_holds,
      coalesce((SELECT number FROM last_served WHERE id = project_id), 0) AS project_served,
      coalesce((SELECT number FROM last_served WHERE id = workspace_id), 0) AS workspace_served,
      coalesce((SELECT overtaken FROM last_served WHERE id = workspace_id), 0) AS overtaken
    FROM queue_lines()
  ),
  -- In a line, the oldest goes first.
  in_lines AS (
    SELECT lines.*, run.id, run.in_line, run.position = oldest_position AS is_oldest FROM lines, LATERAL (
      SELECT id, position, row_number() OVER (ORDER BY position ROWS CURRENT ROW) AS in_line FROM runs
      WHERE is_in_queue(status, engine, executor)
        AND (project_id, priority, is_unattended) = (lines.project_id, lines.priority, lines.is_unattended)
      ORDER BY position LIMIT wanted
    ) AS run
  ),
  -- In a workspace, the more urgent goes first, and lines that are as urgent take turns.
  by_urgency AS (
    SELECT *, row_number() OVER (
      PARTITION BY workspace_id
      ORDER BY priority, is_unattended, project_holds + in_line, in_line, project_served, first_position
    ) AS rank
    FROM in_lines
  ),
  -- The workspace's oldest run moves up, to just behind the last that may overtake it.
  in_workspaces AS (
    SELECT *, row_number() OVER (
      PARTITION BY workspace_id
      ORDER BY CASE WHEN is_oldest THEN least(rank, max_overtaken - overtaken) ELSE rank END, is_oldest
    ) AS in_workspace
    FROM by_urgency
  )
  -- Workspaces take turns.
  SELECT id, workspace_id, project_id, priority, is_unattended, is_oldest, row_number() OVER (
    ORDER BY workspace_holds + in_workspace, in_workspace, workspace_served, oldest_position
  )::integer AS place
  FROM in_workspaces ORDER BY place LIMIT wanted;
END $$;

-- A step gives its slot back before the next is queued. These trees have just done so, and are yet to make their next
-- move: a run of theirs that needs no slot is due to be woken, or is at work with nothing unfinished below it.
CREATE FUNCTION trees_between_steps() RETURNS TABLE (workspace_id uuid, priority priority, is_unattended boolean)
LANGUAGE sql STABLE
AS $$
  WITH ended AS MATERIALIZED (
    SELECT root_run_id, workspace_id, min(priority) AS priority, is_background FROM runs
    WHERE finished_at > now() - interval '10 seconds' AND parent_run_id IS NOT NULL AND engine IS NOT NULL
    GROUP BY root_run_id, workspace_id, is_background
  )
  SELECT workspace_id, priority, is_background FROM ended, LATERAL (
    SELECT FROM runs AS run
    WHERE root_run_id = ended.root_run_id AND works_without_slot(status, executor) AND (
      wake_due_at IS NOT NULL
      OR (SELECT count(*) FROM runs WHERE parent_run_id = run.id AND status IN ('queued', 'running', 'waiting')) = 0
    )
    LIMIT 1
  ) AS moving
$$;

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
  PERFORM FROM queue_lines() LIMIT 1;
  IF NOT FOUND THEN RETURN; END IF;
  PERFORM pg_advisory_xact_lock(hashtextextended('slots', 0));

  free := ARRAY(SELECT engine FROM free_slots(late_after, silent_after));
  IF cardinality(free) = 0 THEN RETURN; END IF;
  handed_out := (SELECT coalesce(max(number), 0) FROM last_served);

  RETURN QUERY
  WITH trees AS MATERIALIZED (
    SELECT * FROM trees_between_steps()
  ),
  -- A run leaves a slot free for each tree of its workspace whose next step would go before it.
  chosen AS MATERIALIZED (
    SELECT * FROM queue_order(cardinality(free)) AS run
    WHERE cardinality(free) >= place + (
      SELECT count(*) FROM trees AS tree
      WHERE tree.workspace_id = run.workspace_id AND (tree.priority, tree.is_unattended) < (run.priority, run.is_unattended)
    )
  ),
  -- A run that comes back to the queue, as after an answer, is no longer background work.
  given AS (
    UPDATE runs SET engine = free[place], is_unattended = false
    FROM chosen WHERE runs.id = chosen.id AND (status = 'queued') IS TRUE
    RETURNING chosen.*, runs.engine
  ),
  -- One row for each project, and one for each workspace.
  noted AS (
    INSERT INTO last_served (id, number, overtaken)
    SELECT coalesce(project_id, workspace_id), handed_out + max(place),
      CASE WHEN project_id IS NULL AND NOT bool_or(is_oldest) THEN count(*) ELSE 0 END
    FROM given GROUP BY GROUPING SETS (project_id, workspace_id)
    ON CONFLICT (id) DO UPDATE SET number = excluded.number,
      overtaken = CASE WHEN excluded.overtaken = 0 THEN 0 ELSE last_served.overtaken + excluded.overtaken END
  )
  SELECT id, engine FROM given ORDER BY place;
END $$;

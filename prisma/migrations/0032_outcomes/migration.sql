ALTER TABLE "runs" ADD COLUMN "piece_id" UUID, ADD COLUMN "rejected_by" TEXT;

CREATE TABLE "pieces" (
    "id" UUID NOT NULL,
    "outcome" TEXT NOT NULL,

    CONSTRAINT "pieces_pkey" PRIMARY KEY ("id")
);

-- A piece of work is a root with its successors, or an item of a batch with its visits. Its id is coalesce(piece_id, root_run_id).

-- The run that a root goes on from or does again. Each run that a trigger starts is work of its own.
CREATE FUNCTION predecessor_of(root "runs") RETURNS uuid LANGUAGE sql STABLE AS $$
  SELECT coalesce(root."follow_up_of_run_id", root."replay_of_run_id", (root."trigger_context" ->> 'restartOfRunId')::uuid, (
    SELECT "id" FROM "runs" WHERE "task_id" = root."task_id" AND "attempt" < root."attempt" AND root."trigger_kind" = 'manual'
    ORDER BY "attempt" DESC LIMIT 1
  ))
$$;

CREATE FUNCTION join_piece() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW."parent_run_id" IS NULL THEN
    SELECT coalesce("piece_id", "root_run_id") INTO NEW."piece_id" FROM "runs" WHERE "id" = predecessor_of(NEW);
  ELSIF NEW."kind" = 'workflow' AND (SELECT "spec" ->> 'type' FROM "runs" WHERE "id" = NEW."parent_run_id") = 'batch' THEN
    SELECT md5(coalesce("piece_id", "id") || NEW."node_id")::uuid INTO NEW."piece_id" FROM "runs" WHERE "id" = NEW."parent_run_id";
  ELSE
    SELECT "piece_id" INTO NEW."piece_id" FROM "runs" WHERE "id" = NEW."parent_run_id";
    RETURN NEW;
  END IF;
  -- What goes on from merged work is the next piece.
  WHILE EXISTS (SELECT FROM "pieces" WHERE "id" = NEW."piece_id" AND "outcome" = 'merged') LOOP
    NEW."piece_id" := md5(NEW."piece_id"::text)::uuid;
  END LOOP;
  RETURN NEW;
END $$;

CREATE TRIGGER "join_piece" BEFORE INSERT ON "runs" FOR EACH ROW EXECUTE FUNCTION join_piece();

WITH RECURSIVE "links" AS MATERIALIZED (
  SELECT "runs"."id", "before"."root_run_id" AS "before_id"
  FROM "runs" JOIN "runs" AS "before" ON "before"."id" = predecessor_of("runs")
  WHERE "runs"."parent_run_id" IS NULL AND ("runs"."attempt" > 1 OR coalesce("runs"."follow_up_of_run_id", "runs"."replay_of_run_id") IS NOT NULL)
), "chains" AS (
  SELECT "id", "before_id" AS "piece_id" FROM "links" WHERE NOT EXISTS (SELECT FROM "links" AS "earlier" WHERE "earlier"."id" = "links"."before_id")
  UNION ALL
  SELECT "links"."id", "piece_id" FROM "chains" JOIN "links" ON "links"."before_id" = "chains"."id"
)
UPDATE "runs" SET "piece_id" = "chains"."piece_id" FROM "chains" WHERE "root_run_id" = "chains"."id";

-- Of the pushes that one task, schedule or batch has made to a pull request, the last says whose work is in it.
CREATE FUNCTION note_outcome() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW."outcome" = 'landed' OR EXISTS (
    SELECT FROM "publications" AS "own" WHERE "run_id" = NEW."id" AND "pushed_at" IS NOT NULL AND NOT EXISTS (
      SELECT FROM "publications" AS "later"
      WHERE ("later"."project_id", "later"."pull_request_number", "later"."owner_id") = ("own"."project_id", "own"."pull_request_number", "own"."owner_id")
        AND "later"."position" > "own"."position" AND "later"."pushed_at" IS NOT NULL
    )
  ) THEN
    INSERT INTO "pieces"
    SELECT DISTINCT coalesce("piece_id", "root_run_id"), CASE WHEN NEW."outcome" = 'landed' THEN 'merged' ELSE NEW."pull_request" ->> 'state' END
    FROM "runs"
    WHERE "id" = ANY (CASE WHEN NEW."spec" ? 'items'
      THEN ARRAY(SELECT ("item" ->> 'runId')::uuid FROM jsonb_array_elements(NEW."spec" -> 'items') AS "item")
      ELSE ARRAY[NEW."id"]
    END)
    ON CONFLICT ("id") DO UPDATE SET "outcome" = excluded."outcome" WHERE "pieces"."outcome" <> 'merged';
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER "note_outcome" AFTER UPDATE OF "pull_request", "outcome" ON "runs" FOR EACH ROW
  WHEN (NEW."kind" IN ('agent', 'end') AND (
    NEW."outcome" = 'landed' OR NEW."pull_request" ? 'state' AND NEW."pull_request" IS DISTINCT FROM OLD."pull_request"
  ))
  EXECUTE FUNCTION note_outcome();

-- Whether a gate or a person has said no to a commit. Null if the run gave no verdict on it.
CREATE FUNCTION says_no(judge "runs") RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE
    WHEN judge."reused_from_run_id" IS NOT NULL OR judge."input" ? 'row' THEN NULL
    WHEN judge."kind" = 'gate' AND judge."spec" ->> 'type' IN ('sandbox', 'proof', 'checks')
      THEN CASE WHEN judge."status" = 'succeeded' THEN false WHEN judge."outcome" = 'failed' THEN true END
    WHEN judge."kind" = 'human' AND judge."decided_by" IS NOT NULL
      THEN lower(judge."outcome") IN ('reject', 'rework') OR (judge."spec" -> 'choices' ? 'approve' AND judge."outcome" <> 'approve')
  END
$$;

-- A verdict concerns the agents that left the commit, and those whose work a script then went over.
CREATE FUNCTION apply_verdict(judge "runs") RETURNS void LANGUAGE sql AS $$
  WITH RECURSIVE "agents" AS (
    SELECT coalesce("reused_from_run_id", "id") AS "id", "commit", "base_commit", "spec" ->> 'agent' = 'command' AS "is_script"
    FROM "runs"
    WHERE "root_run_id" = judge."root_run_id" AND "kind" = 'agent' AND "position" < judge."position"
      AND ("commit" <> "base_commit" OR "visit" > 1 AND "reused_from_run_id" IS NULL AND NOT "spec" @> '{ "readOnly": true }')
  ), "authors" AS (
    SELECT * FROM "agents" WHERE "commit" = judge."commit"
    UNION
    SELECT "agents".* FROM "authors" JOIN "agents" ON "agents"."commit" = "authors"."base_commit" WHERE "authors"."is_script"
  )
  UPDATE "runs" SET "rejected_by" = CASE WHEN says_no(judge) THEN judge."node_id" END
  WHERE "id" IN (SELECT "id" FROM "authors") AND (says_no(judge) OR "rejected_by" = judge."node_id")
$$;

CREATE FUNCTION note_verdict() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW."outcome" = 'reject' AND NEW."spec" ? 'offer' THEN
    -- A batch's approval judges its items together, on a commit that no agent left.
    UPDATE "runs" SET "rejected_by" = NEW."node_id" WHERE "kind" = 'agent' AND "rejected_by" IS NULL AND "parent_run_id" IN (
      SELECT coalesce("reused_from_run_id", "id") FROM "runs"
      WHERE "id" IN (SELECT ("item" ->> 'runId')::uuid FROM jsonb_array_elements(NEW."output" -> 'items') AS "item")
    );
  ELSIF says_no(NEW) IS NOT NULL THEN
    PERFORM apply_verdict(NEW);
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER "note_verdict" AFTER UPDATE OF "status" ON "runs" FOR EACH ROW
  WHEN (NEW."kind" IN ('gate', 'human') AND OLD."finished_at" IS NULL AND NEW."finished_at" IS NOT NULL)
  EXECUTE FUNCTION note_verdict();

DO $$
DECLARE judge "runs";
BEGIN
  FOR judge IN
    SELECT * FROM "runs"
    WHERE says_no("runs") IS NOT NULL AND "root_run_id" IN (SELECT "root_run_id" FROM "runs" WHERE says_no("runs"))
    ORDER BY "position"
  LOOP
    PERFORM apply_verdict(judge);
  END LOOP;
END $$;

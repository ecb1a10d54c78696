ALTER TABLE "runs" ADD COLUMN "piece_id" UUID, ADD COLUMN "rejected_by" TEXT;

CREATE TABLE "pieces" (
    "id" UUID NOT NULL,
    "outcome" TEXT NOT NULL,

    CONSTRAINT "pieces_pkey" PRIMARY KEY ("id")
);

-- A stored root joins the piece of the run that it went on from or did again.
WITH RECURSIVE "links" AS MATERIALIZED (
  SELECT "root"."id", "before"."root_run_id" AS "before_id"
  FROM "runs" AS "root" JOIN "runs" AS "before" ON "before"."id" = coalesce("root"."follow_up_of_run_id", "root"."replay_of_run_id", (
    SELECT "id" FROM "runs" WHERE "task_id" = "root"."task_id" AND "attempt" < "root"."attempt" AND "root"."trigger_kind" = 'manual'
    ORDER BY "attempt" DESC LIMIT 1
  ))
  WHERE "root"."parent_run_id" IS NULL
), "chains" AS (
  SELECT "id", "before_id" AS "piece_id" FROM "links" WHERE NOT EXISTS (SELECT FROM "links" AS "earlier" WHERE "earlier"."id" = "links"."before_id")
  UNION ALL
  SELECT "links"."id", "piece_id" FROM "chains" JOIN "links" ON "links"."before_id" = "chains"."id"
)
UPDATE "runs" SET "piece_id" = "chains"."piece_id" FROM "chains" WHERE "root_run_id" = "chains"."id";

-- A stored agent is rejected if the last word of a gate or a person on its commit was no.
WITH RECURSIVE "verdicts" AS (
  SELECT "root_run_id", "node_id", "commit", "position", CASE
    WHEN "kind" = 'gate' AND "spec" ->> 'type' IN ('sandbox', 'proof', 'checks')
      THEN CASE WHEN "status" = 'succeeded' THEN false WHEN "outcome" = 'failed' THEN true END
    WHEN "kind" = 'human' AND "decided_by" IS NOT NULL
      THEN CASE WHEN "spec" -> 'choices' ? 'approve' THEN "outcome" <> 'approve' ELSE lower("outcome") IN ('reject', 'rework') END
  END AS "is_no"
  FROM "runs" WHERE "kind" IN ('gate', 'human') AND "reused_from_run_id" IS NULL AND NOT "input" ? 'row'
), "agents" AS (
  SELECT coalesce("reused_from_run_id", "id") AS "id", "root_run_id", "position", "commit",
    CASE WHEN "spec" ->> 'agent' = 'command' THEN "base_commit" END AS "behind_script"
  FROM "runs" WHERE "kind" = 'agent' AND "parent_run_id" IS NOT NULL
    AND ("commit" <> "base_commit" OR "visit" > 1 AND "reused_from_run_id" IS NULL AND NOT "spec" @> '{ "readOnly": true }')
), "judged" AS (
  SELECT "agents"."id", "root_run_id", "behind_script", "node_id", "verdicts"."position", "is_no"
  FROM "verdicts" JOIN "agents" USING ("root_run_id", "commit")
  WHERE "is_no" IS NOT NULL AND "agents"."position" < "verdicts"."position"
  UNION
  SELECT "agents"."id", "root_run_id", "agents"."behind_script", "node_id", "judged"."position", "is_no"
  FROM "judged" JOIN "agents" USING ("root_run_id")
  WHERE "agents"."commit" = "judged"."behind_script" AND "agents"."position" < "judged"."position"
), "last_words" AS (
  SELECT DISTINCT ON ("id", "node_id") "id", "node_id", "is_no" FROM "judged" ORDER BY "id", "node_id", "position" DESC
)
UPDATE "runs" SET "rejected_by" = "last_words"."node_id" FROM "last_words" WHERE "runs"."id" = "last_words"."id" AND "is_no";

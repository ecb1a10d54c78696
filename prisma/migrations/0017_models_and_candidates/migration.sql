CREATE TABLE "model_usage" (
    "run_id" UUID NOT NULL,
    "model" TEXT NOT NULL,
    "usd" DOUBLE PRECISION NOT NULL,
    "tokens" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "model_usage_pkey" PRIMARY KEY ("run_id","model")
);

-- Only the log knew the model of each call, so a run whose log has been pruned gets no row.
INSERT INTO "model_usage" ("run_id", "model", "usd", "tokens")
SELECT "run_id", "data" ->> 'model',
  coalesce(sum(("data" ->> 'costUsd')::float8), 0),
  coalesce(sum(("data" ->> 'inputTokens')::float8 + ("data" ->> 'outputTokens')::float8), 0)
FROM "events"
WHERE "type" = 'usage' AND "data" ->> 'reportedBy' = 'gateway' AND "data" ->> 'model' IS NOT NULL
GROUP BY 1, 2;

ALTER TABLE "model_usage" ADD CONSTRAINT "model_usage_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- Names the candidates of stored picks after their items, as new picks do. What a run executes stays the same.
ALTER TABLE "runs" DISABLE TRIGGER "spec_is_frozen";

WITH "items" AS (
  SELECT "pick"."id", "candidate", "place",
    CASE WHEN jsonb_typeof("branch"."input" -> 'item') IN ('string', 'number')
      THEN nullif(trim(regexp_replace("branch"."input" ->> 'item', '\s+', ' ', 'g')), '')
    END AS "item"
  FROM "runs" AS "pick"
  CROSS JOIN jsonb_array_elements("pick"."spec" -> 'candidates') WITH ORDINALITY AS "listed"("candidate", "place")
  LEFT JOIN "runs" AS "branch" ON "branch"."id" = ("candidate" ->> 'runId')::uuid
  WHERE "pick"."kind" = 'human' AND jsonb_typeof("pick"."spec" -> 'candidates') = 'array'
), "names" AS (
  SELECT *, CASE WHEN length("item") > 24 THEN left("item", 23) || '…' ELSE "item" END AS "name" FROM "items"
), "named" AS (
  SELECT "id", jsonb_agg(jsonb_strip_nulls("candidate" || jsonb_build_object('name', "name")) ORDER BY "place") AS "candidates"
  FROM "names"
  GROUP BY "id"
  HAVING count("name") > 0 AND count(DISTINCT coalesce("name", "candidate" ->> 'key')) = count(*)
)
UPDATE "runs" SET "spec" = jsonb_set("spec", '{candidates}', "candidates") FROM "named" WHERE "runs"."id" = "named"."id";

ALTER TABLE "runs" ENABLE TRIGGER "spec_is_frozen";

CREATE TABLE "sandbox_facts" (
    "run_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "value" JSONB NOT NULL,

    CONSTRAINT "sandbox_facts_pkey" PRIMARY KEY ("run_id","name")
);

ALTER TABLE "sandbox_facts" ADD CONSTRAINT "sandbox_facts_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- These were read from the log. Finished runs need them too: their work may still be saved or published.
INSERT INTO "sandbox_facts" ("run_id", "name", "value")
SELECT DISTINCT ON ("run_id", "name") "run_id", "name",
  CASE "name"
    WHEN 'result' THEN "data" || jsonb_build_object('text', "text")
    WHEN 'runnerExit' THEN "data" || jsonb_build_object('detail', "text")
    ELSE "data" -> 'sessionId'
  END
FROM (
  SELECT *, CASE "type" WHEN 'result' THEN 'result' WHEN 'exit' THEN 'runnerExit' ELSE 'sessionId' END AS "name"
  FROM "events"
  WHERE "type" IN ('result', 'exit') OR "data" ->> 'sessionId' ~ '^[[:alnum:]][[:alnum:]_-]{0,99}$'
) AS "stating"
ORDER BY "run_id", "name", "seq" DESC;

INSERT INTO "sandbox_facts" ("run_id", "name", "value")
SELECT "id", 'killedAsOverdue', 'true' FROM "runs" WHERE "cursors" ? 'overdue' AND "log_pruned_at" IS NULL;

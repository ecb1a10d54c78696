ALTER TABLE "tasks" ADD COLUMN "outcome" TEXT;

UPDATE "tasks" SET "outcome" = "runs"."outcome" FROM "runs" WHERE "runs"."id" = "tasks"."latest_run_id";

-- An attempt's number is never used twice, so after a deletion the latest run's may be below its task's.
CREATE OR REPLACE FUNCTION mirror_latest_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE "tasks"
  SET "latest_run_id" = NEW."id", "attempt" = greatest("attempt", NEW."attempt"), "status" = NEW."status",
      "outcome" = NEW."outcome", "container_id" = NEW."container_id", "branch" = NEW."branch",
      "started_at" = NEW."started_at", "finished_at" = NEW."finished_at"
  WHERE "id" = NEW."task_id" AND ("attempt" <= NEW."attempt" OR "latest_run_id" = NEW."id") AND NEW."deleted_at" IS NULL;
  RETURN NULL;
END $$;

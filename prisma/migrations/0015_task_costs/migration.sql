CREATE TABLE "task_costs" (
    "task_id" UUID NOT NULL,
    "total_cost_usd" DOUBLE PRECISION NOT NULL,
    "unpriced_runs" INTEGER NOT NULL,

    CONSTRAINT "task_costs_pkey" PRIMARY KEY ("task_id")
);

INSERT INTO "task_costs" ("task_id", "total_cost_usd", "unpriced_runs")
SELECT "task_id", sum("total_cost_usd"), sum("unpriced_runs") FROM "runs"
WHERE "task_id" IS NOT NULL AND ("total_cost_usd" > 0 OR "unpriced_runs" > 0)
GROUP BY "task_id";

ALTER TABLE "task_costs" ADD CONSTRAINT "task_costs_task_id_fkey" FOREIGN KEY ("task_id") REFERENCES "tasks"("id") ON DELETE CASCADE ON UPDATE CASCADE;

CREATE FUNCTION add_task_cost() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO "task_costs" AS "cost" ("task_id", "total_cost_usd", "unpriced_runs")
  VALUES (
    NEW."task_id",
    NEW."total_cost_usd" - coalesce(OLD."total_cost_usd", 0),
    NEW."unpriced_runs" - coalesce(OLD."unpriced_runs", 0)
  )
  ON CONFLICT ("task_id") DO UPDATE SET
    "total_cost_usd" = "cost"."total_cost_usd" + excluded."total_cost_usd",
    "unpriced_runs" = "cost"."unpriced_runs" + excluded."unpriced_runs";
  RETURN NULL;
END $$;

-- Deferred, so that this is the last lock that a transaction takes, and two runs of one task cannot deadlock.
CREATE CONSTRAINT TRIGGER "add_task_cost" AFTER INSERT OR UPDATE OF "total_cost_usd", "unpriced_runs" ON "runs"
  DEFERRABLE INITIALLY DEFERRED FOR EACH ROW
  WHEN (NEW."task_id" IS NOT NULL AND (NEW."total_cost_usd" > 0 OR NEW."unpriced_runs" > 0))
  EXECUTE FUNCTION add_task_cost();

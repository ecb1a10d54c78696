-- CreateTable
CREATE TABLE "collectors" (
    "id" UUID NOT NULL,
    "organisation_id" UUID,
    "endpoint" TEXT,
    "sealed" BYTEA,
    "header_names" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "trace_url" TEXT,
    "may_reach_private" BOOLEAN NOT NULL,
    "revision" INTEGER NOT NULL DEFAULT 1,
    "last_sent_at" TIMESTAMPTZ(3),
    "last_error" TEXT,
    "rejected_spans" INTEGER NOT NULL DEFAULT 0,
    "last_rejection" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "collectors_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "unsent_runs" (
    "position" BIGSERIAL NOT NULL,
    "collector_id" UUID NOT NULL,
    "run_id" UUID NOT NULL,
    "after_seq" INTEGER NOT NULL,
    "through_seq" INTEGER NOT NULL,

    CONSTRAINT "unsent_runs_pkey" PRIMARY KEY ("position")
);

-- CreateIndex
CREATE UNIQUE INDEX "collectors_organisation_id_key" ON "collectors"("organisation_id");

-- CreateIndex
CREATE INDEX "unsent_runs_collector_id_position_idx" ON "unsent_runs"("collector_id", "position");

-- CreateIndex
CREATE INDEX "unsent_runs_run_id_idx" ON "unsent_runs"("run_id");

-- AddForeignKey
ALTER TABLE "collectors" ADD CONSTRAINT "collectors_organisation_id_fkey" FOREIGN KEY ("organisation_id") REFERENCES "organisations"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "unsent_runs" ADD CONSTRAINT "unsent_runs_collector_id_fkey" FOREIGN KEY ("collector_id") REFERENCES "collectors"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "unsent_runs" ADD CONSTRAINT "unsent_runs_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- A run's end queues its spans for the install's collector and for its own organisation's, at no further round trip.
-- So does an event that comes after the end, such as a model call from an engine that was given up on.
-- The lock keeps a collector that is being removed from failing the run's transaction.
CREATE FUNCTION queue_spans() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO "unsent_runs" ("collector_id", "run_id", "after_seq", "through_seq")
  SELECT "id", NEW."id", CASE WHEN OLD."finished_at" IS NULL THEN -1 ELSE OLD."last_seq" END, NEW."last_seq"
  FROM "collectors"
  WHERE ("organisation_id" IS NULL
      OR "organisation_id" = (SELECT "organisation_id" FROM "workspaces" WHERE "id" = NEW."workspace_id"))
    AND (OLD."finished_at" IS NULL OR OLD."finished_at" >= "created_at")
  FOR KEY SHARE;
  RETURN NULL;
END $$;

CREATE TRIGGER "queue_spans" AFTER UPDATE OF "finished_at", "last_seq" ON "runs" FOR EACH ROW
  WHEN (NEW."finished_at" IS NOT NULL AND NEW."log_pruned_at" IS NULL
    AND (OLD."finished_at" IS NULL OR NEW."last_seq" > OLD."last_seq"))
  EXECUTE FUNCTION queue_spans();

ALTER TABLE "channels" ADD COLUMN "digest" JSONB, ADD COLUMN "digest_due_at" TIMESTAMPTZ(3);

CREATE TABLE "dismissals" (
    "position" BIGSERIAL NOT NULL,
    "workspace_id" UUID NOT NULL,
    "subject" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "dismissals_pkey" PRIMARY KEY ("position")
);

CREATE INDEX "dismissals_workspace_id_at_idx" ON "dismissals"("workspace_id", "at");

CREATE INDEX "runs_piece_id_parent_run_id_idx" ON "runs"("piece_id", "parent_run_id");
CREATE INDEX "runs_workspace_id_parent_run_id_finished_at_idx" ON "runs"("workspace_id", "parent_run_id", "finished_at");

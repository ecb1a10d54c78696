ALTER TABLE "projects" ADD COLUMN "mend_pull_requests" BOOLEAN NOT NULL DEFAULT true;
ALTER TABLE "runs" ADD COLUMN "is_background" BOOLEAN NOT NULL DEFAULT false;

CREATE TABLE "pull_requests" (
    "id" UUID NOT NULL DEFAULT gen_random_uuid(),
    "workspace_id" UUID NOT NULL,
    "project_id" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "url" TEXT NOT NULL,
    "branch" TEXT NOT NULL,
    "base" TEXT NOT NULL,
    "state" TEXT NOT NULL DEFAULT 'open',
    "closed_at" TIMESTAMPTZ(3),
    "read_due_at" TIMESTAMPTZ(3) DEFAULT CURRENT_TIMESTAMP,
    "run_id" UUID NOT NULL,
    "commit" TEXT NOT NULL,
    "published_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "head" TEXT NOT NULL,
    "base_commit" TEXT NOT NULL,
    "behind_since" TIMESTAMPTZ(3),
    "check_due_at" TIMESTAMPTZ(3),
    "open_check_run_id" UUID,
    "check_run_id" UUID,
    "checked_at" TIMESTAMPTZ(3),
    "standing" TEXT,
    "send_back" TEXT NOT NULL DEFAULT 'allowed',

    CONSTRAINT "pull_requests_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "pull_requests_workspace_id_state_closed_at_idx" ON "pull_requests"("workspace_id", "state", "closed_at");
CREATE INDEX "pull_requests_project_id_state_idx" ON "pull_requests"("project_id", "state");
CREATE INDEX "pull_requests_read_due_at_idx" ON "pull_requests"("read_due_at");
CREATE INDEX "pull_requests_state_idx" ON "pull_requests"("state");
CREATE UNIQUE INDEX "pull_requests_project_id_url_key" ON "pull_requests"("project_id", "url");

-- Earlier pull requests count as open until the forge has been asked. An upgrade must not set agents to work on them.
UPDATE "runs" SET "pull_request" = "pull_request" || '{ "state": "open" }' WHERE jsonb_typeof("pull_request") = 'object';

INSERT INTO "pull_requests" (
  "workspace_id", "project_id", "number", "url", "branch", "base", "run_id", "commit", "head", "base_commit",
  "published_at", "send_back"
)
SELECT DISTINCT ON ("runs"."project_id", "pull_request" ->> 'url')
  "workspace_id", "runs"."project_id", "pull_request_number", "pull_request" ->> 'url', "publications"."branch", "base",
  "run_id", "publications"."commit", "publications"."commit", "origin", coalesce("pushed_at", "created_at"), 'over'
FROM "publications" JOIN "runs" ON "runs"."id" = "run_id"
WHERE "pull_request_number" IS NOT NULL AND "pull_request" ? 'url'
ORDER BY "runs"."project_id", "pull_request" ->> 'url', "pushed_at" IS NULL, "publications"."position" DESC;

DROP TRIGGER "announce_run_change" ON "runs";
CREATE TRIGGER "announce_run_change" AFTER UPDATE OF "status", "last_seq", "total_cost_usd", "pull_request" ON "runs"
  FOR EACH ROW EXECUTE FUNCTION announce_run_change();

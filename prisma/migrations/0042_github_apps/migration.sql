CREATE TABLE "github_apps" (
    "id" UUID NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "workspace_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "url" TEXT NOT NULL,
    "app_id" INTEGER NOT NULL,
    "owner" TEXT NOT NULL,
    "page_url" TEXT NOT NULL,
    "sealed" BYTEA NOT NULL,
    "hook_url" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "github_apps_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "forge_hooks" (
    "trigger_id" UUID NOT NULL,
    "place" TEXT NOT NULL,
    "workspace_id" UUID NOT NULL,
    "project" JSONB NOT NULL,
    "revision" TEXT,
    "problem" TEXT,
    "retry_at" TIMESTAMPTZ(3),
    "claimed_until" TIMESTAMPTZ(3),

    CONSTRAINT "forge_hooks_pkey" PRIMARY KEY ("trigger_id","place")
);

CREATE UNIQUE INDEX "github_apps_workspace_id_name_key" ON "github_apps"("workspace_id", "name");
CREATE UNIQUE INDEX "github_apps_workspace_id_url_app_id_key" ON "github_apps"("workspace_id", "url", "app_id");

ALTER TABLE "github_apps" ADD CONSTRAINT "github_apps_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "forge_hooks" ADD CONSTRAINT "forge_hooks_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- These have webhooks that people made, which may be on an organisation or lead through a tunnel.
UPDATE "triggers" SET "settings" = "settings" || '{"registerWebhook": false}' WHERE "kind" = 'git';

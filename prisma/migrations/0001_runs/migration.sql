CREATE TYPE "run_kind" AS ENUM ('agent', 'workflow', 'gate', 'human', 'end');

CREATE TYPE "run_status" AS ENUM ('queued', 'running', 'waiting', 'succeeded', 'failed', 'cancelled');

CREATE TYPE "trigger_kind" AS ENUM ('manual', 'schedule', 'workflow', 'git', 'webhook', 'email');

CREATE TABLE "install" (
    "id" TEXT NOT NULL,

    CONSTRAINT "install_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "workspaces" (
    "id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "workspaces_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "tokens" (
    "hash" TEXT NOT NULL,
    "workspace_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "is_install_admin" BOOLEAN NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "tokens_pkey" PRIMARY KEY ("hash")
);

CREATE TABLE "secrets" (
    "workspace_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "sealed" BYTEA NOT NULL,
    "base_url" TEXT,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "secrets_pkey" PRIMARY KEY ("workspace_id","name")
);

CREATE TABLE "projects" (
    "id" UUID NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "workspace_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "repo_url" TEXT NOT NULL,
    "base_branch" TEXT,
    "credential" JSONB,
    "image" TEXT,
    "archived_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "projects_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "attachments" (
    "id" UUID NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "workspace_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "size" INTEGER NOT NULL,
    "content" BYTEA NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "attachments_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "snapshots" (
    "id" UUID NOT NULL,
    "workspace_id" UUID NOT NULL,
    "project_id" UUID NOT NULL,
    "commit" TEXT NOT NULL,
    "size" INTEGER NOT NULL,
    "pack" BYTEA NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "snapshots_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "tasks" (
    "id" UUID NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "workspace_id" UUID NOT NULL,
    "project_id" UUID NOT NULL,
    "parent_task_id" UUID,
    "workflow_run_id" UUID,
    "title" TEXT NOT NULL,
    "prompt" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "model" TEXT,
    "reasoning" TEXT,
    "limits" JSONB NOT NULL,
    "attachment_ids" UUID[],
    "ref" TEXT,
    "snapshot_id" UUID,
    "git_workflow" TEXT NOT NULL,
    "issue" JSONB,
    "notes" TEXT,
    "archived_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "latest_run_id" UUID,
    "attempt" INTEGER NOT NULL DEFAULT 0,
    "status" "run_status",
    "container_id" TEXT,
    "branch" TEXT,
    "started_at" TIMESTAMPTZ(3),
    "finished_at" TIMESTAMPTZ(3),

    CONSTRAINT "tasks_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "workflows" (
    "id" UUID NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "workspace_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "project_id" UUID,

    CONSTRAINT "workflows_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "workflow_versions" (
    "workflow_id" UUID NOT NULL,
    "version" INTEGER NOT NULL,
    "source" TEXT NOT NULL,
    "definition" JSONB NOT NULL,
    "warnings" JSONB NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "workflow_versions_pkey" PRIMARY KEY ("workflow_id","version")
);

CREATE TABLE "runs" (
    "id" UUID NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "workspace_id" UUID NOT NULL,
    "project_id" UUID NOT NULL,
    "kind" "run_kind" NOT NULL,
    "executor" TEXT NOT NULL,
    "task_id" UUID,
    "attempt" INTEGER NOT NULL,
    "title" TEXT NOT NULL,
    "spec" JSONB NOT NULL,
    "input" JSONB NOT NULL DEFAULT '{}',
    "trigger_kind" "trigger_kind" NOT NULL,
    "trigger_context" JSONB NOT NULL,
    "idempotency_key" TEXT,
    "request_hash" TEXT,
    "root_run_id" UUID NOT NULL,
    "parent_run_id" UUID,
    "ancestor_ids" UUID[] DEFAULT ARRAY[]::UUID[],
    "node_id" TEXT,
    "visit" INTEGER NOT NULL DEFAULT 1,
    "retry" INTEGER NOT NULL DEFAULT 0,
    "follows" UUID[] DEFAULT ARRAY[]::UUID[],
    "replay_of_run_id" UUID,
    "replay_path" UUID[] DEFAULT ARRAY[]::UUID[],
    "reused_from_run_id" UUID,
    "status" "run_status" NOT NULL DEFAULT 'queued',
    "outcome" TEXT,
    "failure" JSONB,
    "message" TEXT,
    "output" JSONB,
    "exit_code" INTEGER,
    "decided_by" TEXT,
    "comment" TEXT,
    "trail" JSONB NOT NULL,
    "trail_left" JSONB,
    "engine" TEXT,
    "image" TEXT,
    "container_id" TEXT,
    "branch" TEXT,
    "origin_commit" TEXT,
    "base_commit" TEXT,
    "commit" TEXT,
    "changes" JSONB,
    "cost_usd" DOUBLE PRECISION,
    "total_cost_usd" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "unpriced_runs" INTEGER NOT NULL DEFAULT 0,
    "last_seq" INTEGER NOT NULL DEFAULT 0,
    "cursors" JSONB NOT NULL DEFAULT '{}',
    "wake_due_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "started_at" TIMESTAMPTZ(3),
    "waiting_since" TIMESTAMPTZ(3),
    "waited_ms" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "cancel_requested_at" TIMESTAMPTZ(3),
    "finished_at" TIMESTAMPTZ(3),

    CONSTRAINT "runs_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "signals" (
    "id" UUID NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "run_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "body" JSONB,
    "taken_by_run_id" UUID,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "signals_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "events" (
    "run_id" UUID NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "type" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "data" JSONB NOT NULL,

    CONSTRAINT "events_pkey" PRIMARY KEY ("run_id","seq")
);

CREATE TABLE "work" (
    "project_id" UUID NOT NULL,
    "origin" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "pack" BYTEA NOT NULL,

    CONSTRAINT "work_pkey" PRIMARY KEY ("project_id","origin","commit")
);

CREATE TABLE "diffs" (
    "project_id" UUID NOT NULL,
    "from_commit" TEXT NOT NULL,
    "to_commit" TEXT NOT NULL,
    "patch" BYTEA NOT NULL,
    "changes" JSONB NOT NULL,

    CONSTRAINT "diffs_pkey" PRIMARY KEY ("project_id","from_commit","to_commit")
);

CREATE TABLE "engines" (
    "name" TEXT NOT NULL,
    "slots" INTEGER NOT NULL,
    "checks" JSONB NOT NULL,
    "seen_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "engines_pkey" PRIMARY KEY ("name")
);

CREATE UNIQUE INDEX "workspaces_name_key" ON "workspaces"("name");

CREATE UNIQUE INDEX "projects_workspace_id_id_key" ON "projects"("workspace_id", "id");

CREATE INDEX "attachments_workspace_id_position_idx" ON "attachments"("workspace_id", "position");

CREATE INDEX "tasks_workspace_id_position_idx" ON "tasks"("workspace_id", "position");

CREATE INDEX "tasks_project_id_position_idx" ON "tasks"("project_id", "position");

CREATE INDEX "tasks_parent_task_id_idx" ON "tasks"("parent_task_id");

CREATE UNIQUE INDEX "tasks_project_id_id_key" ON "tasks"("project_id", "id");

CREATE UNIQUE INDEX "workflows_workspace_id_name_key" ON "workflows"("workspace_id", "name");

CREATE INDEX "runs_workspace_id_position_idx" ON "runs"("workspace_id", "position");

CREATE INDEX "runs_project_id_position_idx" ON "runs"("project_id", "position");

CREATE INDEX "runs_root_run_id_position_idx" ON "runs"("root_run_id", "position");

CREATE INDEX "runs_parent_run_id_status_idx" ON "runs"("parent_run_id", "status");

CREATE INDEX "runs_status_position_idx" ON "runs"("status", "position");

CREATE INDEX "runs_wake_due_at_idx" ON "runs"("wake_due_at");

CREATE UNIQUE INDEX "runs_task_id_attempt_key" ON "runs"("task_id", "attempt");

CREATE UNIQUE INDEX "runs_parent_run_id_node_id_attempt_key" ON "runs"("parent_run_id", "node_id", "attempt");

CREATE UNIQUE INDEX "runs_workspace_id_idempotency_key_key" ON "runs"("workspace_id", "idempotency_key");

CREATE INDEX "signals_run_id_name_position_idx" ON "signals"("run_id", "name", "position");

ALTER TABLE "tokens" ADD CONSTRAINT "tokens_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "secrets" ADD CONSTRAINT "secrets_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "projects" ADD CONSTRAINT "projects_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "attachments" ADD CONSTRAINT "attachments_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "snapshots" ADD CONSTRAINT "snapshots_workspace_id_project_id_fkey" FOREIGN KEY ("workspace_id", "project_id") REFERENCES "projects"("workspace_id", "id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "tasks" ADD CONSTRAINT "tasks_workspace_id_project_id_fkey" FOREIGN KEY ("workspace_id", "project_id") REFERENCES "projects"("workspace_id", "id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "tasks" ADD CONSTRAINT "tasks_project_id_parent_task_id_fkey" FOREIGN KEY ("project_id", "parent_task_id") REFERENCES "tasks"("project_id", "id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "workflows" ADD CONSTRAINT "workflows_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "workflow_versions" ADD CONSTRAINT "workflow_versions_workflow_id_fkey" FOREIGN KEY ("workflow_id") REFERENCES "workflows"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "runs" ADD CONSTRAINT "runs_workspace_id_project_id_fkey" FOREIGN KEY ("workspace_id", "project_id") REFERENCES "projects"("workspace_id", "id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "runs" ADD CONSTRAINT "runs_project_id_task_id_fkey" FOREIGN KEY ("project_id", "task_id") REFERENCES "tasks"("project_id", "id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "runs" ADD CONSTRAINT "runs_parent_run_id_fkey" FOREIGN KEY ("parent_run_id") REFERENCES "runs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "signals" ADD CONSTRAINT "signals_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "events" ADD CONSTRAINT "events_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "work" ADD CONSTRAINT "work_project_id_fkey" FOREIGN KEY ("project_id") REFERENCES "projects"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "diffs" ADD CONSTRAINT "diffs_project_id_fkey" FOREIGN KEY ("project_id") REFERENCES "projects"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
INSERT INTO "install" ("id") VALUES (left(replace(gen_random_uuid()::text, '-', ''), 12));
CREATE UNIQUE INDEX "install_is_one_row" ON "install" ((true));

ALTER TABLE "tasks" ADD CONSTRAINT "task_is_not_its_own_parent" CHECK ("parent_task_id" <> "id");

ALTER TABLE "runs"
  ADD CONSTRAINT "node_runs_have_a_parent"
    CHECK ("kind" IN ('agent', 'workflow') OR "parent_run_id" IS NOT NULL),
  ADD CONSTRAINT "agent_runs_have_a_task" CHECK ("kind" <> 'agent' OR "task_id" IS NOT NULL),
  ADD CONSTRAINT "attempts_count_from_one" CHECK ("attempt" >= 1),
  ADD CONSTRAINT "final_runs_are_finished"
    CHECK (("status" IN ('succeeded', 'failed', 'cancelled')) = ("finished_at" IS NOT NULL)),
  ADD CONSTRAINT "failed_runs_say_why" CHECK (("status" = 'failed') = ("failure" IS NOT NULL));

CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE integrity_constraint_violation USING MESSAGE = TG_ARGV[0];
END $$;

CREATE TRIGGER "events_are_append_only" BEFORE UPDATE OR DELETE OR TRUNCATE ON "events"
  FOR EACH STATEMENT EXECUTE FUNCTION refuse('events are append-only');

CREATE TRIGGER "final_status_is_final" BEFORE UPDATE ON "runs" FOR EACH ROW
  WHEN (OLD."finished_at" IS NOT NULL
    AND (NEW."status", NEW."outcome", NEW."failure", NEW."finished_at")
      IS DISTINCT FROM (OLD."status", OLD."outcome", OLD."failure", OLD."finished_at"))
  EXECUTE FUNCTION refuse('a final status is final');

CREATE TRIGGER "spec_is_frozen" BEFORE UPDATE OF "spec", "kind", "task_id", "attempt" ON "runs"
  FOR EACH ROW EXECUTE FUNCTION refuse('what a run executes is frozen');

CREATE TRIGGER "project_never_changes" BEFORE UPDATE OF "project_id" ON "tasks" FOR EACH ROW
  WHEN (NEW."project_id" <> OLD."project_id")
  EXECUTE FUNCTION refuse('the project of a task never changes');

-- Comparing attempts keeps an older run that ends late from overwriting a newer one.
CREATE FUNCTION mirror_latest_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE "tasks"
  SET "latest_run_id" = NEW."id", "attempt" = NEW."attempt", "status" = NEW."status",
      "container_id" = NEW."container_id", "branch" = NEW."branch",
      "started_at" = NEW."started_at", "finished_at" = NEW."finished_at"
  WHERE "id" = NEW."task_id" AND "attempt" <= NEW."attempt";
  RETURN NULL;
END $$;

CREATE TRIGGER "mirror_latest_run"
  AFTER INSERT OR UPDATE OF "status", "container_id", "branch", "started_at", "finished_at" ON "runs"
  FOR EACH ROW EXECUTE FUNCTION mirror_latest_run();

CREATE FUNCTION time_waiting() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW."waited_ms" := OLD."waited_ms" + coalesce(extract(epoch FROM clock_timestamp() - OLD."waiting_since") * 1000, 0);
  NEW."waiting_since" := CASE WHEN NEW."status" = 'waiting' THEN clock_timestamp() END;
  RETURN NEW;
END $$;

CREATE TRIGGER "time_waiting" BEFORE UPDATE OF "status" ON "runs"
  FOR EACH ROW EXECUTE FUNCTION time_waiting();

CREATE FUNCTION announce_run_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('run_changed', NEW."id"::text);
  RETURN NULL;
END $$;

CREATE TRIGGER "announce_run_change" AFTER UPDATE OF "status", "last_seq" ON "runs"
  FOR EACH ROW EXECUTE FUNCTION announce_run_change();

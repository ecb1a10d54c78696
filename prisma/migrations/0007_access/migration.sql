-- CreateEnum
CREATE TYPE "secret_purpose" AS ENUM ('model', 'git');

-- AlterTable
ALTER TABLE "secrets" ADD COLUMN "allow_in_sandbox" BOOLEAN,
ADD COLUMN "open_to_runs_before" TIMESTAMPTZ(3),
ADD COLUMN "purpose" "secret_purpose";

-- AlterTable
ALTER TABLE "runs" ADD COLUMN "deleted_at" TIMESTAMPTZ(3);

-- CreateTable
CREATE TABLE "known_clients" (
    "email" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "known_clients_pkey" PRIMARY KEY ("email","hash")
);

-- A purpose is stored and not looked up, or a member could free a key by taking it out of a profile.
CREATE FUNCTION note_secret_purposes_of(workspace uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  -- Of a secret and what names it, saved at the same time, the later must see the earlier.
  PERFORM pg_advisory_xact_lock(hashtextextended('secret-purposes:' || workspace, 0));
  UPDATE "secrets" SET "purpose" = 'git' WHERE "workspace_id" = workspace AND "purpose" IS NULL AND "name" IN (
    SELECT unnest(ARRAY["credential" ->> 'secret', "forge" ->> 'secret']) FROM "projects" WHERE "workspace_id" = workspace
  );
  UPDATE "secrets" SET "purpose" = 'model' WHERE "workspace_id" = workspace AND "purpose" IS NULL AND "name" IN (
    SELECT "settings" ->> 'credential' FROM "profiles" WHERE "workspace_id" = workspace
  );
END $$;

CREATE FUNCTION note_secret_purposes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM note_secret_purposes_of(NEW."workspace_id");
  RETURN NULL;
END $$;

CREATE TRIGGER "note_secret_purposes" AFTER INSERT ON "secrets"
  FOR EACH ROW EXECUTE FUNCTION note_secret_purposes();
CREATE TRIGGER "note_secret_purposes" AFTER INSERT OR UPDATE OF "credential", "forge" ON "projects"
  FOR EACH ROW EXECUTE FUNCTION note_secret_purposes();
CREATE TRIGGER "note_secret_purposes" AFTER INSERT OR UPDATE OF "settings" ON "profiles"
  FOR EACH ROW EXECUTE FUNCTION note_secret_purposes();

UPDATE "secrets" SET "purpose" = 'model' WHERE "base_url" IS NOT NULL OR "name" IN (
  'ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_API_KEY',
  'COPILOT_GITHUB_TOKEN', 'CODEX_ACCESS_TOKEN'
);
SELECT note_secret_purposes_of("id") FROM "workspaces";
UPDATE "secrets" SET "open_to_runs_before" = now() WHERE "purpose" IS NOT NULL;

-- Deleting a run empties its spec and its failure's message, and removes its nodes' tasks.
DROP TRIGGER "final_status_is_final" ON "runs";
CREATE TRIGGER "final_status_is_final" BEFORE UPDATE ON "runs" FOR EACH ROW
  WHEN (OLD."finished_at" IS NOT NULL AND (
    (NEW."status", NEW."outcome", NEW."finished_at") IS DISTINCT FROM (OLD."status", OLD."outcome", OLD."finished_at")
    OR (NEW."deleted_at" IS NULL AND NEW."failure" IS DISTINCT FROM OLD."failure")
  ))
  EXECUTE FUNCTION refuse('a final status is final');

DROP TRIGGER "spec_is_frozen" ON "runs";
CREATE TRIGGER "spec_is_frozen" BEFORE UPDATE OF "spec", "kind", "task_id", "attempt" ON "runs"
  FOR EACH ROW WHEN (NEW."deleted_at" IS NULL) EXECUTE FUNCTION refuse('what a run executes is frozen');

ALTER TABLE "runs"
  DROP CONSTRAINT "agent_runs_have_a_task",
  ADD CONSTRAINT "agent_runs_have_a_task" CHECK ("kind" <> 'agent' OR "task_id" IS NOT NULL OR "deleted_at" IS NOT NULL),
  ADD CONSTRAINT "deleted_runs_are_finished" CHECK ("deleted_at" IS NULL OR "finished_at" IS NOT NULL);

-- An attempt's number is never used twice, so after a deletion the latest run's may be below its task's.
CREATE OR REPLACE FUNCTION mirror_latest_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE "tasks"
  SET "latest_run_id" = NEW."id", "attempt" = greatest("attempt", NEW."attempt"), "status" = NEW."status",
      "container_id" = NEW."container_id", "branch" = NEW."branch",
      "started_at" = NEW."started_at", "finished_at" = NEW."finished_at"
  WHERE "id" = NEW."task_id" AND ("attempt" <= NEW."attempt" OR "latest_run_id" = NEW."id") AND NEW."deleted_at" IS NULL;
  RETURN NULL;
END $$;

CREATE TABLE "starters" (
    "subject_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "workspace_id" UUID NOT NULL,
    "since" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "starters_pkey" PRIMARY KEY ("subject_id","name")
);

CREATE INDEX "starters_workspace_id_idx" ON "starters"("workspace_id");

ALTER TABLE "starters" ADD CONSTRAINT "starters_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "projects"
  ADD COLUMN "require_other_approver" BOOLEAN NOT NULL DEFAULT false,
  ADD COLUMN "require_proof" BOOLEAN NOT NULL DEFAULT false;

ALTER TABLE "publications" ADD COLUMN "policy" JSONB;

-- A task whose latest run has gone to a review is as far as that review. By its name, this fires after mirror_latest_run.
CREATE FUNCTION mirror_review() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE "tasks"
  SET "status" = review."status", "outcome" = review."outcome", "branch" = review."branch", "finished_at" = review."finished_at"
  FROM "runs" work JOIN "runs" review ON review."id" = work."continued_in_run_id"
  WHERE work."id" = CASE NEW."kind" WHEN 'agent' THEN NEW."id" ELSE NEW."follow_up_of_run_id" END
    AND "tasks"."id" = work."task_id" AND "tasks"."latest_run_id" = work."id";
  RETURN NULL;
END $$;

CREATE TRIGGER "mirror_review"
  AFTER UPDATE OF "status", "container_id", "branch", "started_at", "finished_at", "continued_in_run_id" ON "runs" FOR EACH ROW
  WHEN (NEW."parent_run_id" IS NULL AND (
    NEW."status" = 'succeeded' AND NEW."continued_in_run_id" IS NOT NULL
    OR NEW."kind" = 'workflow' AND NEW."follow_up_of_run_id" IS NOT NULL
  ))
  EXECUTE FUNCTION mirror_review();

-- Tasks, triggers and work from before this table may come under a policy too.
INSERT INTO starters (subject_id, name, workspace_id, since)
SELECT subject_id, lower(actor), workspace_id, min(at) FROM audit_entries
WHERE action IN ('Create a task', 'Change a task', 'Create a trigger', 'Change a trigger')
  AND subject_id IS NOT NULL AND workspace_id IS NOT NULL
GROUP BY 1, 2, 3;

WITH roots AS (
  SELECT id, workspace_id, coalesce(piece_id, id) AS piece, task_id, trigger_context, created_at
  FROM runs WHERE parent_run_id IS NULL AND NOT is_background
), hands AS (
  SELECT piece, lower(name) AS name, min(since) AS since FROM (
    SELECT piece, trigger_context ->> 'actor' AS name, created_at AS since FROM roots
    WHERE trigger_context ->> 'actor' IS DISTINCT FROM trigger_context ->> 'trigger'
    UNION ALL
    SELECT piece, author, messages.created_at
    FROM messages JOIN runs ON runs.id = run_id JOIN roots ON roots.id = root_run_id
    UNION ALL
    SELECT piece, name, since FROM roots JOIN starters ON subject_id = task_id
    UNION ALL
    SELECT piece, name, since FROM roots JOIN starters ON subject_id::text = trigger_context ->> 'triggerId'
  ) AS found WHERE name IS NOT NULL GROUP BY 1, 2
)
INSERT INTO starters (subject_id, name, workspace_id, since)
SELECT id, name, workspace_id, since FROM roots JOIN hands USING (piece);

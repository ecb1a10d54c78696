-- AlterEnum
ALTER TYPE "run_kind" ADD VALUE 'shell';

-- Compared as text, since a new value cannot be used in the transaction that adds it.
ALTER TABLE "runs"
  DROP CONSTRAINT "node_runs_have_a_parent",
  ADD CONSTRAINT "node_runs_have_a_parent"
    CHECK ("kind"::text IN ('agent', 'workflow', 'shell') OR "parent_run_id" IS NOT NULL);

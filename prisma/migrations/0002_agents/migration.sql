-- AlterTable
ALTER TABLE "projects" ADD COLUMN     "allowed_hosts" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "monthly_budget_usd" DOUBLE PRECISION,
ADD COLUMN     "services" JSONB NOT NULL DEFAULT '{}',
ADD COLUMN     "setup" TEXT;

-- AlterTable
ALTER TABLE "tasks" ADD COLUMN     "budget" JSONB NOT NULL DEFAULT '{}',
ADD COLUMN     "profile_id" UUID,
ALTER COLUMN "agent" DROP NOT NULL;

-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "continued_in_run_id" UUID,
ADD COLUMN     "follow_up_of_run_id" UUID,
ADD COLUMN     "halt" JSONB,
ADD COLUMN     "image_reason" TEXT,
ADD COLUMN     "reserved_usd" DOUBLE PRECISION,
ADD COLUMN     "usage" JSONB,
ALTER COLUMN "cost_usd" SET DEFAULT 0;

-- CreateTable
CREATE TABLE "spending" (
    "project_id" UUID NOT NULL,
    "month" TEXT NOT NULL,
    "usd" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "spending_pkey" PRIMARY KEY ("project_id","month")
);

-- CreateTable
CREATE TABLE "profiles" (
    "id" UUID NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "workspace_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "profiles_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "conversations" (
    "run_id" UUID NOT NULL,
    "session_id" TEXT NOT NULL,
    "sealed" BYTEA NOT NULL,

    CONSTRAINT "conversations_pkey" PRIMARY KEY ("run_id")
);

-- CreateIndex
CREATE UNIQUE INDEX "profiles_workspace_id_name_key" ON "profiles"("workspace_id", "name");

-- CreateIndex
CREATE INDEX "tasks_profile_id_idx" ON "tasks"("profile_id");

-- AddForeignKey
ALTER TABLE "spending" ADD CONSTRAINT "spending_project_id_fkey" FOREIGN KEY ("project_id") REFERENCES "projects"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "profiles" ADD CONSTRAINT "profiles_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "tasks" ADD CONSTRAINT "tasks_profile_id_fkey" FOREIGN KEY ("profile_id") REFERENCES "profiles"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "conversations" ADD CONSTRAINT "conversations_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
ALTER TABLE "tasks" ADD CONSTRAINT "tasks_have_an_agent" CHECK ("agent" IS NOT NULL OR "profile_id" IS NOT NULL);

DROP TRIGGER "announce_run_change" ON "runs";
CREATE TRIGGER "announce_run_change" AFTER UPDATE OF "status", "last_seq", "total_cost_usd" ON "runs"
  FOR EACH ROW EXECUTE FUNCTION announce_run_change();

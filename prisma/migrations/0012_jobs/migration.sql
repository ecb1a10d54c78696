-- CreateTable
CREATE TABLE "jobs" (
    "id" UUID NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "kind" TEXT NOT NULL,
    "owner_id" UUID NOT NULL,
    "data" JSONB,
    "is_low_priority" BOOLEAN NOT NULL DEFAULT false,
    "tries" INTEGER NOT NULL DEFAULT 0,
    "due_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "claimed_until" TIMESTAMPTZ(3),

    CONSTRAINT "jobs_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "jobs_kind_due_at_idx" ON "jobs"("kind", "due_at");

-- CreateIndex
CREATE INDEX "jobs_claimed_until_idx" ON "jobs"("claimed_until");

-- What is queued becomes a job, and keeps its order, its tries and the time of its next try.
INSERT INTO "jobs" ("id", "kind", "owner_id", "is_low_priority", "tries", "due_at")
SELECT "id", 'notification', "channel_id", "subject" @> '{"toStranger": true}', "attempts", "due_at"
FROM "notifications" WHERE "status" = 'pending' ORDER BY "position";

INSERT INTO "jobs" ("id", "kind", "owner_id", "tries", "due_at")
SELECT "id", 'delivery', "trigger_id", "tries", "due_at"
FROM "deliveries" WHERE "status" = 'pending' ORDER BY "position";

INSERT INTO "jobs" ("id", "kind", "owner_id", "data", "tries", "due_at")
SELECT "run_id", 'report', "run_id", "thread", "tries", "due_at"
FROM "reports" ORDER BY "due_at";

-- DropTable
DROP TABLE "reports";

-- DropIndex
DROP INDEX "notifications_due_at_idx";

-- DropIndex
DROP INDEX "deliveries_status_due_at_idx";

-- AlterTable
ALTER TABLE "notifications" DROP COLUMN "due_at";

-- AlterTable
ALTER TABLE "deliveries" DROP COLUMN "due_at",
DROP COLUMN "tries";

-- CreateIndex
CREATE INDEX "deliveries_status_idx" ON "deliveries"("status");

-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "pending_end" JSONB,
ADD COLUMN     "last_seen" JSONB;

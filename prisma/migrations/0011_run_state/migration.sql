-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "judged" JSONB,
ADD COLUMN     "last_seen" JSONB;

-- AlterTable
ALTER TABLE "publications" ADD COLUMN     "retry_at" TIMESTAMPTZ(3),
ADD COLUMN     "waits" INTEGER NOT NULL DEFAULT 0;

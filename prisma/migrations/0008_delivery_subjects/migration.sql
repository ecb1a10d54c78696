-- AlterTable
ALTER TABLE "deliveries" ADD COLUMN "subject" TEXT;

-- AlterTable
ALTER TABLE "engines" ADD COLUMN     "setup_cache_id" UUID NOT NULL DEFAULT gen_random_uuid();

ALTER TABLE "secrets" ADD COLUMN "cloud" JSONB;

ALTER TABLE "projects" ADD COLUMN "author" JSONB;

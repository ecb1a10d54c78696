ALTER TABLE "projects"
  ADD COLUMN "verify" JSON,
  ADD COLUMN "allowed_secrets" TEXT[] DEFAULT ARRAY[]::TEXT[],
  ADD COLUMN "allowed_images" TEXT[] DEFAULT ARRAY[]::TEXT[];

ALTER TABLE "runs" ADD COLUMN "repo_config" JSONB;

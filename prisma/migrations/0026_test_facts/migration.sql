ALTER TABLE "runs" ADD COLUMN "test_facts" JSONB;

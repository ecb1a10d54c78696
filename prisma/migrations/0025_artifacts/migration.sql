-- CreateTable
CREATE TABLE "artifacts" (
    "run_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "turn" INTEGER NOT NULL,
    "size" INTEGER NOT NULL,
    "media_type" TEXT NOT NULL,
    "sha256" TEXT NOT NULL,
    "tests" JSONB,
    "blob_id" UUID NOT NULL,

    CONSTRAINT "artifacts_pkey" PRIMARY KEY ("run_id","name")
);

-- CreateTable
CREATE TABLE "artifact_notices" (
    "run_id" UUID NOT NULL,
    "turn" INTEGER NOT NULL,
    "texts" TEXT[],

    CONSTRAINT "artifact_notices_pkey" PRIMARY KEY ("run_id","turn")
);

-- CreateIndex
CREATE UNIQUE INDEX "artifacts_blob_id_key" ON "artifacts"("blob_id");

-- AddForeignKey
ALTER TABLE "artifacts" ADD CONSTRAINT "artifacts_blob_id_fkey" FOREIGN KEY ("blob_id") REFERENCES "blobs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "artifacts" ADD CONSTRAINT "artifacts_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "artifact_notices" ADD CONSTRAINT "artifact_notices_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

CREATE TRIGGER "follow_blob_owner" AFTER INSERT OR DELETE ON "artifacts" FOR EACH ROW EXECUTE FUNCTION follow_blob_owner();

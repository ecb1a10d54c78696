-- CreateTable
CREATE TABLE "left_aside" (
    "run_id" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "summary" JSONB NOT NULL,
    "patch" BYTEA NOT NULL,

    CONSTRAINT "left_aside_pkey" PRIMARY KEY ("run_id","number")
);

-- CreateTable
CREATE TABLE "salvages" (
    "run_id" UUID NOT NULL,
    "tries" INTEGER NOT NULL,

    CONSTRAINT "salvages_pkey" PRIMARY KEY ("run_id")
);

-- AddForeignKey
ALTER TABLE "left_aside" ADD CONSTRAINT "left_aside_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "salvages" ADD CONSTRAINT "salvages_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- CreateTable
CREATE TABLE "warm_sandboxes" (
    "name" TEXT NOT NULL,
    "engine" TEXT NOT NULL,
    "shape" TEXT NOT NULL,
    "is_started" BOOLEAN NOT NULL DEFAULT false,
    "run_id" UUID,
    "turn" INTEGER,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "warm_sandboxes_pkey" PRIMARY KEY ("name")
);

-- CreateIndex
CREATE UNIQUE INDEX "warm_sandboxes_run_id_turn_key" ON "warm_sandboxes"("run_id", "turn");

-- CreateTable
CREATE TABLE "upstreams" (
    "run_id" UUID NOT NULL,
    "refs" JSONB NOT NULL,

    CONSTRAINT "upstreams_pkey" PRIMARY KEY ("run_id")
);

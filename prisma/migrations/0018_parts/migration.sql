-- CreateTable
CREATE TABLE "parts" (
    "engine" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "volume" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3),

    CONSTRAINT "parts_pkey" PRIMARY KEY ("engine","key")
);

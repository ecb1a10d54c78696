-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "question" JSONB,
ADD COLUMN     "turn" INTEGER NOT NULL DEFAULT 1,
ADD COLUMN     "turn_commits" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "conversations" DROP CONSTRAINT "conversations_pkey",
ADD COLUMN     "turn" INTEGER NOT NULL DEFAULT 1,
ADD CONSTRAINT "conversations_pkey" PRIMARY KEY ("run_id", "turn");

-- AlterTable
ALTER TABLE "left_aside" ADD COLUMN     "turn" INTEGER NOT NULL DEFAULT 1;

-- CreateTable
CREATE TABLE "questions" (
    "id" UUID NOT NULL,
    "run_id" UUID NOT NULL,
    "text" TEXT NOT NULL,
    "choices" TEXT[],
    "default" TEXT,
    "asked_at" TIMESTAMPTZ(3) NOT NULL,
    "deadline" TIMESTAMPTZ(3) NOT NULL,
    "comment_id" BIGINT,

    CONSTRAINT "questions_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "messages" (
    "id" UUID NOT NULL,
    "position" BIGSERIAL NOT NULL,
    "workspace_id" UUID NOT NULL,
    "run_id" UUID NOT NULL,
    "sent_to_run_id" UUID NOT NULL,
    "kind" TEXT NOT NULL,
    "author" TEXT NOT NULL,
    "channel" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "comments" JSONB NOT NULL,
    "question_id" UUID,
    "idempotency_key" TEXT,
    "request_hash" TEXT,
    "was_in_prompt" BOOLEAN NOT NULL DEFAULT false,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "read_at" TIMESTAMPTZ(3),

    CONSTRAINT "messages_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "questions_run_id_idx" ON "questions"("run_id");

-- CreateIndex
CREATE UNIQUE INDEX "messages_question_id_key" ON "messages"("question_id");

-- CreateIndex
CREATE INDEX "messages_run_id_position_idx" ON "messages"("run_id", "position");

-- CreateIndex
CREATE INDEX "messages_sent_to_run_id_idx" ON "messages"("sent_to_run_id");

-- CreateIndex
CREATE UNIQUE INDEX "messages_workspace_id_idempotency_key_key" ON "messages"("workspace_id", "idempotency_key");

-- AddForeignKey
ALTER TABLE "questions" ADD CONSTRAINT "questions_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "messages" ADD CONSTRAINT "messages_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "messages" ADD CONSTRAINT "messages_question_id_fkey" FOREIGN KEY ("question_id") REFERENCES "questions"("id") ON DELETE SET NULL ON UPDATE CASCADE;

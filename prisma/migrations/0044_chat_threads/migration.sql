CREATE TABLE "chat_threads" (
    "channel_id" UUID NOT NULL,
    "chat_id" TEXT NOT NULL,
    "thread_id" TEXT NOT NULL,
    "piece_id" UUID NOT NULL,
    "news_since" TIMESTAMPTZ(3),
    "asked" JSONB NOT NULL,

    CONSTRAINT "chat_threads_pkey" PRIMARY KEY ("channel_id","chat_id","thread_id")
);

CREATE INDEX "chat_threads_channel_id_piece_id_idx" ON "chat_threads"("channel_id", "piece_id");

ALTER TABLE "chat_threads" ADD CONSTRAINT "chat_threads_channel_id_fkey" FOREIGN KEY ("channel_id") REFERENCES "channels"("id") ON DELETE CASCADE ON UPDATE CASCADE;

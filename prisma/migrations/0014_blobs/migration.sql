-- CreateTable
CREATE TABLE "blobs" (
    "id" UUID NOT NULL,
    "draft_since" TIMESTAMPTZ(3),

    CONSTRAINT "blobs_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "blob_pieces" (
    "blob_id" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "blob_pieces_pkey" PRIMARY KEY ("blob_id","number")
);

-- A blob stops being a draft when the row that owns it is inserted, and is deleted with that row.
CREATE FUNCTION follow_blob_owner() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'INSERT' THEN
    UPDATE blobs SET draft_since = NULL WHERE id = NEW.blob_id;
  ELSE
    DELETE FROM blobs WHERE id = OLD.blob_id;
  END IF;
  RETURN NULL;
END $$;

CREATE FUNCTION move_to_blob(stored bytea) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
  piece_bytes CONSTANT int := 512 * 1024;
  blob_id CONSTANT uuid := gen_random_uuid();
  -- A copy is decompressed once, and not again for each piece.
  whole CONSTANT bytea := stored || ''::bytea;
BEGIN
  INSERT INTO blobs (id) VALUES (blob_id);
  INSERT INTO blob_pieces
    SELECT blob_id, number, substring(whole FROM number * piece_bytes + 1 FOR piece_bytes)
    FROM generate_series(0, greatest(length(whole) - 1, 0) / piece_bytes) AS number;
  RETURN blob_id;
END $$;

-- Changing a column's type rewrites its table, which frees the room of the old values.
ALTER TABLE "work" RENAME COLUMN "pack" TO "blob_id";
ALTER TABLE "work" ALTER COLUMN "blob_id" TYPE UUID USING move_to_blob("blob_id");
ALTER TABLE "work" ADD CONSTRAINT "work_blob_id_fkey" FOREIGN KEY ("blob_id") REFERENCES "blobs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
CREATE UNIQUE INDEX "work_blob_id_key" ON "work"("blob_id");
CREATE TRIGGER "follow_blob_owner" AFTER INSERT OR DELETE ON "work" FOR EACH ROW EXECUTE FUNCTION follow_blob_owner();

ALTER TABLE "diffs" RENAME COLUMN "patch" TO "blob_id";
ALTER TABLE "diffs" ALTER COLUMN "blob_id" TYPE UUID USING move_to_blob("blob_id");
ALTER TABLE "diffs" ADD CONSTRAINT "diffs_blob_id_fkey" FOREIGN KEY ("blob_id") REFERENCES "blobs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
CREATE UNIQUE INDEX "diffs_blob_id_key" ON "diffs"("blob_id");
CREATE TRIGGER "follow_blob_owner" AFTER INSERT OR DELETE ON "diffs" FOR EACH ROW EXECUTE FUNCTION follow_blob_owner();

ALTER TABLE "left_aside" RENAME COLUMN "patch" TO "blob_id";
ALTER TABLE "left_aside" ALTER COLUMN "blob_id" TYPE UUID USING move_to_blob("blob_id");
ALTER TABLE "left_aside" ADD CONSTRAINT "left_aside_blob_id_fkey" FOREIGN KEY ("blob_id") REFERENCES "blobs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
CREATE UNIQUE INDEX "left_aside_blob_id_key" ON "left_aside"("blob_id");
CREATE TRIGGER "follow_blob_owner" AFTER INSERT OR DELETE ON "left_aside" FOR EACH ROW EXECUTE FUNCTION follow_blob_owner();

ALTER TABLE "snapshots" RENAME COLUMN "pack" TO "blob_id";
ALTER TABLE "snapshots" ALTER COLUMN "blob_id" TYPE UUID USING move_to_blob("blob_id");
ALTER TABLE "snapshots" ADD CONSTRAINT "snapshots_blob_id_fkey" FOREIGN KEY ("blob_id") REFERENCES "blobs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
CREATE UNIQUE INDEX "snapshots_blob_id_key" ON "snapshots"("blob_id");
CREATE TRIGGER "follow_blob_owner" AFTER INSERT OR DELETE ON "snapshots" FOR EACH ROW EXECUTE FUNCTION follow_blob_owner();

ALTER TABLE "attachments" RENAME COLUMN "content" TO "blob_id";
ALTER TABLE "attachments" ALTER COLUMN "blob_id" TYPE UUID USING move_to_blob("blob_id");
ALTER TABLE "attachments" ADD CONSTRAINT "attachments_blob_id_fkey" FOREIGN KEY ("blob_id") REFERENCES "blobs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
CREATE UNIQUE INDEX "attachments_blob_id_key" ON "attachments"("blob_id");
CREATE TRIGGER "follow_blob_owner" AFTER INSERT OR DELETE ON "attachments" FOR EACH ROW EXECUTE FUNCTION follow_blob_owner();

ALTER TABLE "conversations" RENAME COLUMN "sealed" TO "blob_id";
ALTER TABLE "conversations" ALTER COLUMN "blob_id" TYPE UUID USING move_to_blob("blob_id");
ALTER TABLE "conversations" ADD CONSTRAINT "conversations_blob_id_fkey" FOREIGN KEY ("blob_id") REFERENCES "blobs"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
CREATE UNIQUE INDEX "conversations_blob_id_key" ON "conversations"("blob_id");
CREATE TRIGGER "follow_blob_owner" AFTER INSERT OR DELETE ON "conversations" FOR EACH ROW EXECUTE FUNCTION follow_blob_owner();

DROP FUNCTION move_to_blob;

-- AddForeignKey
ALTER TABLE "blob_pieces" ADD CONSTRAINT "blob_pieces_blob_id_fkey" FOREIGN KEY ("blob_id") REFERENCES "blobs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AlterTable
ALTER TABLE "deliveries" ADD COLUMN "repeated_at" TIMESTAMPTZ(3),
ADD COLUMN "repeats" INTEGER NOT NULL DEFAULT 0;

-- An entry that has only its subject's id gets the name that the log last gave that subject.
UPDATE "audit_entries" AS entry SET "subject_name" = (
  SELECT "subject_name" FROM "audit_entries"
  WHERE "subject_id" = entry."subject_id" AND "workspace_id" = entry."workspace_id"
    AND "position" < entry."position" AND "subject_name" IS NOT NULL AND "is_confirmed"
  ORDER BY "position" DESC LIMIT 1
) WHERE "subject_id" IS NOT NULL AND "subject_name" IS NULL;

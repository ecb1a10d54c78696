-- AlterTable
ALTER TABLE "publications" ADD COLUMN "posted_verdict" TEXT;

-- CreateTable
CREATE TABLE "trees" (
    "project_id" UUID NOT NULL,
    "commit" TEXT NOT NULL,
    "tree" TEXT NOT NULL,

    CONSTRAINT "trees_pkey" PRIMARY KEY ("project_id","commit")
);

-- Earlier triggers get the defaults of the settings that they lack.
UPDATE "triggers" SET "settings" = '{ "workflowName": null, "overrides": {} }'::jsonb || "settings";

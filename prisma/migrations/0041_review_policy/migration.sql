CREATE TABLE "starters" (
    "subject_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "workspace_id" UUID NOT NULL,
    "since" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "starters_pkey" PRIMARY KEY ("subject_id","name")
);

CREATE INDEX "starters_workspace_id_idx" ON "starters"("workspace_id");

ALTER TABLE "starters" ADD CONSTRAINT "starters_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

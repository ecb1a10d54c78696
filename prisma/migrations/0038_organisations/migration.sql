CREATE TABLE "organisations" (
    "id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "organisations_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "owners" (
    "organisation_id" UUID NOT NULL,
    "user_id" UUID NOT NULL,

    CONSTRAINT "owners_pkey" PRIMARY KEY ("organisation_id","user_id")
);

CREATE INDEX "owners_user_id_idx" ON "owners"("user_id");

ALTER TABLE "owners" ADD CONSTRAINT "owners_organisation_id_fkey" FOREIGN KEY ("organisation_id") REFERENCES "organisations"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "owners" ADD CONSTRAINT "owners_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- An install that has workspaces becomes one organisation, which the install's admin owns.
INSERT INTO organisations (id, name, created_at)
  SELECT gen_random_uuid(), 'default', min(created_at) FROM workspaces HAVING count(*) > 0;
INSERT INTO owners (organisation_id, user_id)
  SELECT organisations.id, users.id FROM organisations, users WHERE is_install_admin;

ALTER TABLE "workspaces" ADD COLUMN "organisation_id" UUID;
UPDATE workspaces SET organisation_id = (SELECT id FROM organisations);
ALTER TABLE "workspaces" ALTER COLUMN "organisation_id" SET NOT NULL;

CREATE INDEX "workspaces_organisation_id_idx" ON "workspaces"("organisation_id");

ALTER TABLE "workspaces" ADD CONSTRAINT "workspaces_organisation_id_fkey" FOREIGN KEY ("organisation_id") REFERENCES "organisations"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "audit_entries" ADD COLUMN "organisation_id" UUID,
  ALTER COLUMN "workspace_id" DROP NOT NULL,
  ADD CONSTRAINT "audit_entries_one_log" CHECK (num_nonnulls(workspace_id, organisation_id) = 1);

CREATE INDEX "audit_entries_organisation_id_position_idx" ON "audit_entries"("organisation_id", "position");

ALTER TABLE "audit_entries" ADD CONSTRAINT "audit_entries_organisation_id_fkey" FOREIGN KEY ("organisation_id") REFERENCES "organisations"("id") ON DELETE CASCADE ON UPDATE CASCADE;

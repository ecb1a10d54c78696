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

ALTER TABLE "workspaces" ADD COLUMN "former_names" TEXT[] DEFAULT ARRAY[]::TEXT[],
  ADD COLUMN "deleted_at" TIMESTAMPTZ(3);

-- A deletion locks the workspace's row before it looks for open runs. So either it sees a new run, or the run sees it.
CREATE FUNCTION refuse_deleted_workspace() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM workspaces WHERE id = NEW.workspace_id AND deleted_at IS NULL FOR KEY SHARE;
  IF NOT FOUND THEN RAISE 'the workspace has been deleted'; END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER "workspace_is_not_deleted" BEFORE INSERT ON "runs" FOR EACH ROW
  WHEN (NEW."parent_run_id" IS NULL) EXECUTE FUNCTION refuse_deleted_workspace();

CREATE TYPE "inviter" AS ENUM ('admin', 'owner', 'install_admin');

-- An owner invites to workspaces of which they are no member.
ALTER TABLE "invitations" ADD COLUMN "invited_as" "inviter" NOT NULL DEFAULT 'admin',
  DROP CONSTRAINT "invitations_workspace_id_invited_by_id_fkey";

ALTER TABLE "invitations" ADD CONSTRAINT "invitations_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "invitations" ADD CONSTRAINT "invitations_invited_by_id_fkey" FOREIGN KEY ("invited_by_id") REFERENCES "users"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

CREATE TYPE "sign_in_method" AS ENUM ('password', 'token', 'link', 'provider');

ALTER TYPE "ticket_purpose" ADD VALUE 'link';

-- How an earlier session began is not known, so it ends when passwords are turned off, unless it has a token.
ALTER TABLE "sessions" ADD COLUMN "method" "sign_in_method" NOT NULL DEFAULT 'password';
UPDATE "sessions" SET "method" = 'token' WHERE "token_id" IS NOT NULL;

ALTER TABLE "users" ADD COLUMN "issuer" TEXT,
  ADD COLUMN "subject" TEXT,
  ADD COLUMN "groups" TEXT[] DEFAULT ARRAY[]::TEXT[],
  ADD COLUMN "lapses_at" TIMESTAMPTZ(3);

CREATE UNIQUE INDEX "users_issuer_subject_key" ON "users"("issuer", "subject");

ALTER TABLE "members" ADD COLUMN "is_from_group" BOOLEAN NOT NULL DEFAULT false,
  ADD COLUMN "role_by_hand" "role";

ALTER TABLE "owners" ADD COLUMN "is_from_group" BOOLEAN NOT NULL DEFAULT false;

CREATE TABLE "sign_on_provider" (
  "id" INTEGER NOT NULL DEFAULT 1,
  "name" TEXT NOT NULL,
  "issuer" TEXT NOT NULL,
  "client_id" TEXT NOT NULL,
  "sealed_secret" BYTEA NOT NULL,
  "scopes" TEXT,
  "groups_claim" TEXT NOT NULL,
  "is_claim_untried" BOOLEAN NOT NULL DEFAULT false,
  "session_hours" INTEGER NOT NULL,
  "token_days" INTEGER NOT NULL,
  "allows_passwords" BOOLEAN NOT NULL DEFAULT true,

  CONSTRAINT "sign_on_provider_pkey" PRIMARY KEY ("id"),
  CONSTRAINT "sign_on_provider_one_row" CHECK (id = 1)
);

CREATE TABLE "group_mappings" (
  "id" UUID NOT NULL,
  "group_name" TEXT NOT NULL,
  "workspace_id" UUID,
  "role" "role",
  "organisation_id" UUID,

  CONSTRAINT "group_mappings_pkey" PRIMARY KEY ("id"),
  CONSTRAINT "group_mappings_one_target" CHECK (
    num_nonnulls(workspace_id, organisation_id) = 1 AND (role IS NULL) = (workspace_id IS NULL)
  )
);

CREATE UNIQUE INDEX "group_mappings_group_name_workspace_id_key" ON "group_mappings"("group_name", "workspace_id");

CREATE UNIQUE INDEX "group_mappings_group_name_organisation_id_key" ON "group_mappings"("group_name", "organisation_id");

ALTER TABLE "group_mappings" ADD CONSTRAINT "group_mappings_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "group_mappings" ADD CONSTRAINT "group_mappings_organisation_id_fkey" FOREIGN KEY ("organisation_id") REFERENCES "organisations"("id") ON DELETE CASCADE ON UPDATE CASCADE;

CREATE TABLE "cli_codes" (
  "hash" TEXT NOT NULL,
  "session_id" UUID NOT NULL,
  "expires_at" TIMESTAMPTZ(3) NOT NULL,

  CONSTRAINT "cli_codes_pkey" PRIMARY KEY ("hash")
);

ALTER TABLE "cli_codes" ADD CONSTRAINT "cli_codes_session_id_fkey" FOREIGN KEY ("session_id") REFERENCES "sessions"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- An index of trigrams serves a search for any part of a title. It changes no result, so a database that may not
-- have the extension goes without. Prisma cannot express that, and does not know these indexes.
DO $$
DECLARE
  name text;
BEGIN
  CREATE EXTENSION IF NOT EXISTS pg_trgm;
  FOREACH name IN ARRAY ARRAY['runs', 'tasks'] LOOP
    -- Each search reads all pending entries, and some write has to move them into the index, so their list is kept short.
    -- The condition lets a query choose whether the index is used: see store/title-search.ts.
    EXECUTE format(
      $sql$CREATE INDEX %I ON %I USING gin ("title" %s.gin_trgm_ops) WITH (gin_pending_list_limit = 256) WHERE "title" <> ''$sql$,
      name || '_title_trigrams', name, (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_trgm')
    );
  END LOOP;
EXCEPTION WHEN insufficient_privilege OR undefined_file OR feature_not_supported THEN
  RAISE WARNING 'A search will read every title, since pg_trgm cannot be used: %', SQLERRM;
END $$;

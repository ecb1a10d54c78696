-- The bots have new commands, which Telegram and Discord must be told of.
WITH setups AS (
  INSERT INTO "notifications" ("id", "channel_id", "key", "subject")
  SELECT gen_random_uuid(), "id", gen_random_uuid()::text, '{"event": "setup"}'
  FROM "channels" WHERE "kind" IN ('telegram', 'discord')
  RETURNING "id", "channel_id"
)
INSERT INTO "jobs" ("id", "kind", "owner_id") SELECT "id", 'notification', "channel_id" FROM setups;

// The app that a Slack workspace installs, to talk with Runtree.
import { z } from 'zod';

export const APP_NAME = 'Runtree';

/** To write, and to read the conversations that it is in. Mentions are among those messages, so they need no scope. */
export const BOT_SCOPES = ['chat:write', 'channels:history', 'groups:history', 'im:history'];

const MANIFEST = {
  display_information: {
    name: APP_NAME,
    description: 'Start coding agents, answer their questions and approve their work',
  },
  features: {
    bot_user: { display_name: APP_NAME, always_online: false },
    app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
  },
  oauth_config: { scopes: { bot: BOT_SCOPES } },
  settings: {
    socket_mode_enabled: true,
    interactivity: { is_enabled: true },
    event_subscriptions: {
      bot_events: ['message.channels', 'message.groups', 'message.im', 'tokens_revoked', 'app_uninstalled'],
    },
    token_rotation_enabled: false,
  },
};

export const SlackManifest = z
  .object({
    manifest: z.record(z.string(), z.unknown()),
    createUrl: z.string().describe("Slack's page for a new app, with the manifest filled in"),
  })
  .meta({ id: 'SlackManifest' });
export type SlackManifest = z.infer<typeof SlackManifest>;

export const SLACK_MANIFEST: SlackManifest = {
  manifest: MANIFEST,
  createUrl: `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(MANIFEST))}`,
};

/** Where Slack shows each token. */
export const TOKEN_SOURCES = {
  botToken: 'Slack shows it under Install App.',
  appToken: 'Make one under Basic Information and App-Level Tokens, with the scope connections:write.',
};

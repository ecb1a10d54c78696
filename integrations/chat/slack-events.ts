// What Slack's envelopes say.
import { z } from 'zod';
import type { ChatRequest } from '../../domain/channel/commands';
import { APP_NAME } from '../../domain/channel/slack-app';
import { storable } from '../../domain/common/text';
import type { Identity } from './slack-app';

interface Said extends Omit<ChatRequest, 'action'> {
  /** The thread that it is in, or that an answer to it begins. */
  threadId: string;
}

export interface Typed extends Said {
  text: string;
  sentAt: string;
  /** It begins with a mention of the app, which `text` is without. */
  isMention: boolean;
  isDirect: boolean;
  hasFiles: boolean;
  /** From another organisation, in a channel that is shared with it. */
  isFromOutside: boolean;
}

export interface Pressed extends Said {
  button: string;
  /** Otherwise the button shows in the conversation itself. */
  isOnlyInThread: boolean;
}

export type Heard = Typed | Pressed;

/** Slack's ids and times. None has the slash that parts a thread from its conversation. */
const SlackId = z.string().regex(/^[\w.]{1,40}$/);
const Name = z.string().max(200).overwrite(storable);

const Press = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: SlackId, username: Name.optional() }),
  channel: z.object({ id: SlackId }),
  message: z.object({ ts: SlackId, thread_ts: SlackId.optional(), subtype: z.string().optional() }),
  actions: z.tuple([z.object({ action_id: Name, action_ts: SlackId })]),
});

const Callback = z.object({
  type: z.literal('event_callback'),
  is_ext_shared_channel: z.boolean().default(false),
  authorizations: z.array(z.object({ user_id: z.string(), is_bot: z.boolean() })).default([]),
  event: z.looseObject({ type: z.string() }),
});

/** An edit, a deletion and a bot's message each have a subtype or a field that this does not take. */
const Posted = z.object({
  type: z.literal('message'),
  subtype: z.enum(['thread_broadcast', 'file_share', 'channel_join', 'group_join']).optional(),
  bot_id: z.null().optional(),
  user: SlackId,
  user_profile: z.object({ name: Name.optional() }).optional(),
  team: z.string().optional(),
  user_team: z.string().optional(),
  channel: SlackId,
  channel_type: z.string().optional(),
  ts: SlackId,
  thread_ts: SlackId.optional(),
  text: z.string().default(''),
  files: z.array(z.unknown()).default([]),
});

/** `invited`: the bot has joined a conversation. `revoked`: a token has ended. `misdirected`: it is for another app's bot. */
export function readEnvelope(
  body: unknown,
  bot: Identity,
): Heard | 'invited' | 'revoked' | 'misdirected' | undefined {
  const { data: press } = Press.safeParse(body);
  if (press) return readPress(press);

  const { data: callback } = Callback.safeParse(body);
  if (!callback) return undefined;
  if (['tokens_revoked', 'app_uninstalled'].includes(callback.event.type)) return 'revoked';
  if (callback.authorizations.some(({ is_bot, user_id }) => is_bot && user_id !== bot.userId)) {
    return 'misdirected';
  }

  const { data: posted } = Posted.safeParse(callback.event);
  if (!posted) return undefined;
  if (posted.subtype?.endsWith('_join')) return posted.user === bot.userId ? 'invited' : undefined;
  return posted.user === bot.userId ? undefined : readPosted(posted, callback.is_ext_shared_channel, bot);
}

function readPress({ user, channel, message, actions: [action] }: z.infer<typeof Press>): Pressed {
  const { ts, thread_ts: threadId = ts, subtype } = message;
  return {
    id: `${user.id}:${action.action_ts}`,
    chatId: channel.id,
    threadId,
    user: { id: user.id, name: user.username ?? user.id },
    button: action.action_id,
    isOnlyInThread: threadId !== ts && subtype !== 'thread_broadcast',
  };
}

/** A mention that is pasted as text stays text in Slack. */
const LEADING_MENTION = new RegExp(
  String.raw`^\s*(?:<@(\w+)(?:\|[^<>]*)?>|@${APP_NAME}(?![\w.-]))[:,]?`,
  'i',
);
/** Of a person, a group, or all who are there. */
const MENTIONS = /<(?:@(\w+)|!(?:subteam|here|channel|everyone))/g;

/** Undefined for a message in a channel that mentions somebody else, unless it begins with the app. */
function readPosted(posted: z.infer<typeof Posted>, isShared: boolean, bot: Identity): Typed | undefined {
  const { user, channel, ts, text } = posted;
  const [leading = '', addressee = bot.userId] = LEADING_MENTION.exec(text) ?? [];
  const mention = addressee === bot.userId ? leading : '';
  const isDirect = posted.channel_type === 'im';
  const mentionsOthers = [...text.matchAll(MENTIONS)].some(([, id]) => id !== bot.userId);
  if (mentionsOthers && !mention && !isDirect) return undefined;
  const team = posted.user_team ?? posted.team;
  return {
    id: `${channel}:${ts}`,
    chatId: channel,
    threadId: posted.thread_ts ?? ts,
    // Slack tells a name only now and then. Asking for it would need a scope that opens the list of all members.
    user: { id: user, name: posted.user_profile?.name ?? user },
    text: storable(asTyped(text.slice(mention.length))).trim(),
    sentAt: ts,
    isMention: mention !== '',
    isDirect,
    hasFiles: posted.files.length > 0,
    isFromOutside: isShared && team !== undefined && !bot.teamIds.includes(team),
  };
}

/** Undoes Slack's markup for links and mentions, and its three escapes. */
export function asTyped(text: string): string {
  return text
    .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_markup, target: string, label?: string) =>
      wordsFor(target, label),
    )
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

function wordsFor(target: string, label = ''): string {
  if (/^[@#]/.test(target)) return label ? target.charAt(0) + label : target;
  if (target.startsWith('!')) return label || `@${target.slice(1)}`;
  if (!label) return target;
  // Slack makes a link of whatever looks like an address, such as main.py.
  const wasAutomatic = [target, target.replace(/^(https?:\/\/|mailto:|tel:)/, '')].includes(label);
  return wasAutomatic ? label : `${label} (${target})`;
}

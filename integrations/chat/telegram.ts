import type { Api } from 'grammy';
import type { MessageEntity, Update, User } from 'grammy/types';
import { type ChatRequest, COMMANDS, isCommandName, readCommand } from '../../domain/channel/commands';
import { buttonRows, cut, footerOf, type Message, questionIn, quoteOf } from '../../domain/channel/message';
import { fetchFor, type Endpoint, SEND_TIMEOUT_MS, SendError } from './network';

export type { Update };

const MAX_MESSAGE_LENGTH = 4096;
const POLL_SECONDS = 25;
/** Few enough that an answer of long messages stays under the limit on a response's size. */
const UPDATES_PER_POLL = 20;
const UPDATE_KINDS = ['message', 'callback_query'] as const;

export class Telegram {
  constructor(private readonly endpoint: Endpoint<'telegram'>) {}

  /** Without a hook it removes any that is set, since Telegram lets nobody poll beside one. */
  async register(hook: { url: string; secret: string } | null): Promise<void> {
    const commands = Object.entries(COMMANDS).map(([command, { description }]) => ({ command, description }));
    await this.#call((api) => api.setMyCommands(commands));
    await this.#call((api) =>
      hook
        ? api.setWebhook(hook.url, {
            secret_token: hook.secret,
            allowed_updates: UPDATE_KINDS,
            max_connections: 1,
          })
        : api.deleteWebhook(),
    );
  }

  /** A topic of a forum is `chat/topic`. */
  async send(chatId: string, message: Message): Promise<void> {
    const [chat = '', topic] = chatId.split('/');
    const { text, entities } = telegramText(message);
    const keyboard = buttonRows(message, 3, 33).map((row) =>
      row.map(({ label, data }) => ({ text: label, callback_data: data })),
    );
    await this.#call((api) =>
      api.sendMessage(chat, text, {
        entities,
        message_thread_id: topic ? Number(topic) : undefined,
        link_preview_options: { is_disabled: true },
        reply_markup: keyboard.length > 0 ? { inline_keyboard: keyboard } : undefined,
      }),
    );
  }

  /** Stops a pressed button's spinner, and shows the text to the one who pressed it. */
  async acknowledge(queryId: string, text: string): Promise<void> {
    await this.#call((api) => api.answerCallbackQuery(queryId, { text }));
  }

  async username(): Promise<string> {
    return (await this.#call((api) => api.getMe())).username;
  }

  /** The offset confirms to Telegram that all earlier updates have been handled. */
  async updates(
    { offset, waits }: { offset?: number; waits: boolean },
    signal: AbortSignal,
  ): Promise<Update[]> {
    // Node 20 collects a signal from `AbortSignal.timeout` that only `any` refers to, and it then never fires.
    const late = new AbortController();
    const timer = setTimeout(
      () => late.abort(new SendError('No answer came in time')),
      POLL_SECONDS * 1000 + SEND_TIMEOUT_MS,
    );
    const query = {
      offset,
      limit: UPDATES_PER_POLL,
      timeout: waits ? POLL_SECONDS : 0,
      allowed_updates: UPDATE_KINDS,
    };
    return this.#call((api) => api.getUpdates(query), AbortSignal.any([signal, late.signal])).finally(() =>
      clearTimeout(timer),
    );
  }

  /** Also removes the webhook, until the bot is registered again. */
  async dropUpdates(): Promise<void> {
    await this.#call((api) => api.deleteWebhook({ drop_pending_updates: true }));
  }

  async #call<Result>(call: (api: Api) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const { Api, GrammyError, HttpError } = await import('grammy');
    const { settings, credentials } = this.endpoint;
    try {
      return await call(
        new Api(credentials.botToken, { apiRoot: settings.apiUrl, fetch: fetchFor(this.endpoint, signal) }),
      );
    } catch (error) {
      if (error instanceof HttpError) {
        throw error.error instanceof SendError
          ? error.error
          : new SendError("The answer was not Telegram's JSON");
      }
      if (!(error instanceof GrammyError)) throw error;
      const { retry_after: seconds, migrate_to_chat_id: movedTo } = error.parameters;
      throw new SendError(
        `Telegram answered ${error.error_code}: ${error.description}${movedTo ? `. Its chat id is now ${movedTo}` : ''}`,
        { status: error.error_code, retryAfterMs: seconds && seconds * 1000, retryTo: movedTo?.toString() },
      );
    }
  }
}

/** Even in plain text Telegram finds mentions, commands and links. It leaves a preformatted block alone. */
export function telegramText(message: Message): { text: string; entities: MessageEntity[] } {
  const { headline } = message;
  const footer = (message.question ? 'Reply to this message to answer.\n' : '') + footerOf(message);
  const quote = cut(quoteOf(message), MAX_MESSAGE_LENGTH - headline.length - footer.length - 2);
  const entities: MessageEntity[] = [
    { type: 'bold', offset: 0, length: headline.length },
    { type: 'pre', offset: headline.length + 1, length: quote.length },
  ];
  return {
    text: [headline, quote, footer].filter(Boolean).join('\n'),
    entities: entities.filter(({ length }) => length > 0),
  };
}

/** Undefined for an update that is not meant for this bot. `username` is called only where it matters which bot is meant. */
export async function readUpdate(
  { update_id, message, callback_query: press }: Update,
  username: () => Promise<string>,
): Promise<ChatRequest | undefined> {
  if (press?.message && press.data) {
    return {
      id: press.id,
      chatId: chatOf(press.message),
      user: userOf(press.from),
      action: { button: press.data },
    };
  }
  // A forwarded command is someone else's words, and `sender_chat` stands for any of a group's anonymous admins.
  if (!message?.from || !message.text || message.forward_origin || message.sender_chat) return undefined;

  const request = {
    // Telegram may use a number again after a quiet week.
    id: `${update_id}-${message.date}`,
    chatId: chatOf(message),
    user: userOf(message.from),
  };
  const [, typed = '', bot, rest = ''] = /^\/(\w+)(?:@(\w+))?(.*)$/s.exec(message.text) ?? [];
  if (bot && bot.toLowerCase() !== (await username()).toLowerCase()) return undefined;
  // A t.me link with a code arrives as `/start <code>`.
  const name = typed === 'start' && rest.trim() ? 'link' : typed.toLowerCase();
  if (isCommandName(name)) return { ...request, action: readCommand(name, rest) };

  const { from: author, text: repliedTo = '' } = message.reply_to_message ?? {};
  const questionId = questionIn(repliedTo);
  // Anyone can copy a question's message, with other words in it.
  if (questionId && author?.username === (await username())) {
    return { ...request, action: { questionId, text: message.text } };
  }
  return bot || message.chat.type === 'private' ? { ...request, action: readCommand('help', '') } : undefined;
}

function chatOf(message: {
  chat: { id: number };
  is_topic_message?: boolean;
  message_thread_id?: number;
}): string {
  return [message.chat.id, message.is_topic_message && message.message_thread_id].filter(Boolean).join('/');
}

function userOf({ id, username, first_name }: User): ChatRequest['user'] {
  return { id: String(id), name: username ?? first_name };
}

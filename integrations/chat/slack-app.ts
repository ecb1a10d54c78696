// Slack's Web API, as the app's bot.
import type { Logger, LogLevel, WebClient, WebClientOptions } from '@slack/web-api';
import type { Message } from '../../domain/channel/message';
import { BOT_SCOPES } from '../../domain/channel/slack-app';
import { type Endpoint, fetchFor, SendError } from './network';
import { slackAppMessage } from './slack';

export type TokenName = keyof Endpoint<'slack_app'>['credentials'];

/** Who the bot is. */
export interface Identity {
  userId: string;
  /** Its workspace, and the organisation that this may be part of. */
  teamIds: string[];
}

export interface Place {
  chatId: string;
  threadId?: string;
}

const TOKEN_NAMES: Record<TokenName, string> = { botToken: 'bot token', appToken: 'app-level token' };

const TOKEN_FAULTS: Record<string, string> = {
  invalid_auth: 'is wrong or has been revoked',
  not_authed: 'is wrong or has been revoked',
  token_revoked: 'has been revoked',
  token_expired: 'has expired',
  account_inactive: 'is that of an app that has been removed from its workspace',
  not_allowed_token_type: 'is another kind of token',
  missing_scope: 'lacks a scope',
};

const NEW_TOKEN: Record<TokenName, string> = {
  botToken: "Install the app with Runtree's manifest, and enter the token that Slack then shows",
  appToken: 'Make one with the scope connections:write, and enter it',
};

/** Slack does not take the token, however often it is tried. */
export class TokenError extends SendError {
  /** What is wrong with it and what to do, to follow its name. */
  readonly fault: string;

  constructor(
    readonly token: TokenName,
    wrong: string,
  ) {
    const fault = `${wrong}. ${NEW_TOKEN[token]}`;
    super(`The ${TOKEN_NAMES[token]} ${fault}`);
    this.fault = fault;
  }
}

const CHAT_FAULTS: Record<string, string> = {
  not_in_channel: 'The app is not in the Slack channel. Invite it there',
  channel_not_found:
    'The Slack channel does not exist, or is private. Check its id, and invite the app there',
  is_archived: 'The Slack channel is archived. Choose another',
  restricted_action: "The Slack channel's settings do not let the app post",
  user_not_in_channel: 'The reader has left the Slack channel',
};

const THREAD_FAULTS = ['cannot_reply_to_message', 'restricted_action_thread_locked', 'thread_not_found'];

/** The thread takes no replies, though its conversation may take messages. */
class ThreadError extends SendError {}

const ignore = (): void => undefined;
/** The libraries would print to the console what they also throw. */
export const SILENT: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- The enum's value would load the library.
  getLevel: () => 'error' as LogLevel,
};

export class SlackApp {
  constructor(private readonly endpoint: Endpoint<'slack_app'>) {}

  /** Refuses a token without all of its scopes, since Slack would then leave messages out and say nothing. */
  async identity(): Promise<Identity> {
    const bot = await this.#call('botToken', (client) => client.auth.test());
    const missing = BOT_SCOPES.filter((scope) => bot.response_metadata?.scopes?.includes(scope) === false);
    if (missing.length > 0) {
      throw new TokenError('botToken', `lacks ${missing.join(', ')}`);
    }
    return { userId: bot.user_id ?? '', teamIds: [bot.team_id, bot.enterprise_id].flatMap((id) => id ?? []) };
  }

  async checkTokens(): Promise<void> {
    await this.identity();
    await this.#call('appToken', (client) => client.apps.connections.open());
  }

  /** If the thread is deleted or locked, the message goes outside it, and so begins another. */
  async post(
    { chatId, threadId }: Place,
    message: Message,
    { isAlsoInChat = false } = {},
  ): Promise<{ threadId: string; sentAt: string }> {
    const body = { ...slackAppMessage(message), channel: chatId, unfurl_media: false };
    try {
      const { ts = '', message: posted } = await this.#call('botToken', (client) =>
        client.chat.postMessage(
          threadId ? { ...body, thread_ts: threadId, reply_broadcast: isAlsoInChat } : body,
        ),
      );
      return { threadId: posted?.thread_ts ?? ts, sentAt: ts };
    } catch (error) {
      if (threadId && error instanceof ThreadError) return this.post({ chatId }, message);
      throw error;
    }
  }

  async postOnlyFor(user: string, { chatId, threadId }: Place, message: Message): Promise<void> {
    const { text, blocks } = slackAppMessage(message);
    await this.#call('botToken', (client) =>
      client.chat.postEphemeral({ channel: chatId, thread_ts: threadId, user, text, blocks }),
    );
  }

  async #call<Result>(token: TokenName, call: (client: WebClient) => Promise<Result>): Promise<Result> {
    const { WebClient } = await import('@slack/web-api');
    const options = { ...clientOptions(this.endpoint), logger: SILENT };
    try {
      return await call(new WebClient(this.endpoint.credentials[token], options));
    } catch (error) {
      throw await explain(error, token);
    }
  }
}

/** The library does not wait or retry: the job queue does, and survives a restart. */
export function clientOptions(endpoint: Endpoint<'slack_app'>): WebClientOptions {
  return {
    slackApiUrl: endpoint.settings.apiUrl,
    fetch: (url, init) => fetchFor(endpoint)(String(url), { ...init, body: init?.body as string }),
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
  };
}

/** An error of the library, as one that says what to do. */
export async function explain(error: unknown, token: TokenName): Promise<unknown> {
  const slack = await import('@slack/web-api');
  if (error instanceof slack.WebAPIRequestError) {
    return new SendError(`Slack could not be reached: ${error.original.message}`);
  }
  if (error instanceof slack.WebAPIRateLimitedError) {
    return new SendError('Slack answered 429: too many requests', { retryAfterMs: error.retryAfter * 1000 });
  }
  if (error instanceof slack.WebAPIHTTPError) return new SendError(`Slack answered ${error.statusCode}`);
  if (!(error instanceof slack.WebAPIPlatformError)) return error;

  // The library gives the whole of an answer that is not JSON as the code.
  const code = error.data.error;
  if (!/^[a-z_]{1,60}$/.test(code)) return new SendError("The answer was not Slack's JSON");
  const [ofToken, ofChat] = [TOKEN_FAULTS[code], CHAT_FAULTS[code]];
  if (ofToken) return new TokenError(token, `${ofToken} (${code})`);
  if (THREAD_FAULTS.includes(code)) {
    return new ThreadError(`The thread takes no replies (${code})`, { status: 403 });
  }
  return ofChat
    ? new SendError(`${ofChat} (${code})`, { status: 403 })
    : new SendError(`Slack answered ${code}`);
}

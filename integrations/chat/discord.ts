import type { REST, RESTOptions } from '@discordjs/rest' with { 'resolution-mode': 'import' };
import {
  type APIInteraction,
  type APIInteractionResponse,
  ApplicationCommandOptionType,
  ApplicationCommandType,
  ButtonStyle,
  ComponentType,
  InteractionResponseType,
  InteractionType,
  MessageFlags,
  type RESTPostAPIChannelMessageJSONBody,
  Routes,
  TextInputStyle,
} from 'discord-api-types/v10';
import { verifyKey } from 'discord-interactions';
import { z } from 'zod';
import { type ChatRequest, COMMANDS, isCommandName } from '../../domain/channel/commands';
import { buttonRows, cut, footerOf, type Message, quoteOf } from '../../domain/channel/message';
import { invalid, validate } from '../../domain/common/refusal';
import { Id } from '../../domain/common/shapes';
import { fetchFor, type Endpoint, SendError } from './network';

export type Interaction = APIInteraction;
export type InteractionAnswer = APIInteractionResponse;

const MAX_MESSAGE_LENGTH = 2000;
const MAX_NONCE_LENGTH = 25;
const MAX_SIGNATURE_AGE_SECONDS = 300;
const MAX_BUTTON_ROWS = 5;
/** Begins the id of the button that opens the form for an answer. The question's id follows. */
const WRITE_ANSWER = 'write:';

const AnswerForm = z.object({
  custom_id: Id,
  components: z.tuple([z.object({ component: z.object({ value: z.string() }) })]),
});

export const PONG: InteractionAnswer = { type: InteractionResponseType.Pong };
/** Shows only to the sender that an answer is on its way. */
export const THINKING: InteractionAnswer = {
  type: InteractionResponseType.DeferredChannelMessageWithSource,
  data: { flags: MessageFlags.Ephemeral },
};

export class Discord {
  constructor(private readonly endpoint: Endpoint<'discord'>) {}

  /** Replaces all of the application's commands. */
  async register(): Promise<void> {
    const body = Object.entries(COMMANDS).map(([name, { description, parameters }]) => ({
      name,
      description,
      options: parameters.map((parameter) => ({ ...parameter, type: ApplicationCommandOptionType.String })),
    }));
    await this.#call((rest) =>
      rest.put(Routes.applicationCommands(this.endpoint.settings.applicationId), { body }),
    );
  }

  /** With the bot's own token, which does not expire. Discord drops a repeat of the id within a few minutes. */
  async send(chatId: string, id: string, message: Message): Promise<void> {
    const nonce = id.replaceAll('-', '').slice(0, MAX_NONCE_LENGTH);
    const body = { ...discordMessage(message), nonce, enforce_nonce: true };
    await this.#call((rest) => rest.post(Routes.channelMessages(chatId), { body }));
  }

  /** Replaces the `THINKING` placeholder with the answer. */
  async answerLate({ token }: Interaction, message: Message): Promise<void> {
    const route = Routes.webhookMessage(this.endpoint.settings.applicationId, token);
    await this.#call((rest) => rest.patch(route, { body: discordMessage(message), auth: false }));
  }

  async signed(body: Buffer, signature: string, timestamp: string): Promise<boolean> {
    const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) < MAX_SIGNATURE_AGE_SECONDS;
    return isFresh && verifyKey(body, signature, timestamp, this.endpoint.settings.publicKey);
  }

  /** The library does not wait or retry: the job queue does, and survives a restart. */
  async #call(call: (rest: REST) => Promise<unknown>): Promise<void> {
    const { DiscordAPIError, HTTPError, RateLimitError, REST } = await import('@discordjs/rest');
    const rest = new REST({
      api: this.endpoint.settings.apiUrl,
      // The library has an older undici, with types of its own. It passes only plain headers and JSON text.
      makeRequest: fetchFor(this.endpoint) as RESTOptions['makeRequest'],
      retries: 0,
      rejectOnRateLimit: () => true,
      hashSweepInterval: 0,
      handlerSweepInterval: 0,
    });
    try {
      await call(rest.setToken(this.endpoint.credentials.botToken));
    } catch (error) {
      if (error instanceof RateLimitError) {
        throw new SendError('Discord answered 429: too many requests', { retryAfterMs: error.retryAfter });
      }
      const answered = error instanceof DiscordAPIError || error instanceof HTTPError;
      throw answered
        ? new SendError(`Discord answered ${error.status}: ${error.message}`, { status: error.status })
        : error;
    }
  }
}

type Body = Pick<RESTPostAPIChannelMessageJSONBody, 'content' | 'allowed_mentions' | 'components'> & {
  flags: MessageFlags;
};

/** Discord's code blocks have no longer fence, so backticks are kept apart by a space of no width. */
export function discordMessage(message: Message): Body {
  const headline = `**${message.headline}**`;
  const footer = footerOf(message, (url) => `<${encodeURI(url).replaceAll('%25', '%')}>`);
  const room = MAX_MESSAGE_LENGTH - headline.length - footer.length - '\n```\n\n```\n'.length;
  const quote = cut(quoteOf(message).replace(/`(?=`)/g, '`\u200B'), room);
  // Discord shows a bot no replies, so an answer in a person's own words is written in a form.
  const write = message.question
    ? [[{ label: 'Write an answer', data: WRITE_ANSWER + message.question.id }]]
    : [];
  return {
    content: [headline, quote && `\`\`\`\n${quote}\n\`\`\``, footer].filter(Boolean).join('\n'),
    allowed_mentions: { parse: [] },
    flags: MessageFlags.SuppressEmbeds,
    components: [...buttonRows(message, 5, MAX_BUTTON_ROWS - write.length), ...write].map((row) => ({
      type: ComponentType.ActionRow,
      components: row.map(({ label, data }) => ({
        type: ComponentType.Button,
        style: ButtonStyle.Secondary,
        label,
        custom_id: data,
      })),
    })),
  };
}

export function answerWith(message: Message, isPrivate: boolean): InteractionAnswer {
  const data = discordMessage(message);
  if (isPrivate) data.flags |= MessageFlags.Ephemeral;
  return { type: InteractionResponseType.ChannelMessageWithSource, data };
}

/** The form for an answer, if the interaction is a press of the button that opens it. */
export function formAskedFor(interaction: Interaction): InteractionAnswer | undefined {
  if (interaction.type !== InteractionType.MessageComponent) return undefined;
  const { custom_id: button } = interaction.data;
  if (!button.startsWith(WRITE_ANSWER)) return undefined;
  return {
    type: InteractionResponseType.Modal,
    data: {
      custom_id: button.slice(WRITE_ANSWER.length),
      title: 'Answer the agent',
      components: [
        {
          type: ComponentType.Label,
          label: 'Your answer',
          component: { type: ComponentType.TextInput, custom_id: 'text', style: TextInputStyle.Paragraph },
        },
      ],
    },
  };
}

/** Undefined for a ping. */
export function readInteraction(interaction: Interaction): ChatRequest | undefined {
  const user = interaction.member?.user ?? interaction.user;
  if (!user || !interaction.channel) return undefined;
  const { id } = interaction;
  const request = { id, chatId: interaction.channel.id, user: { id: user.id, name: user.username } };
  if (interaction.type === InteractionType.MessageComponent) {
    return { ...request, action: { button: interaction.data.custom_id } };
  }
  if (interaction.type === InteractionType.ModalSubmit) {
    const { custom_id: questionId, components } = validate(AnswerForm, interaction.data, 'data');
    return { ...request, action: { questionId, text: components[0].component.value } };
  }
  if (interaction.type !== InteractionType.ApplicationCommand) return undefined;

  const { data } = interaction;
  const { name } = data;
  if (!isCommandName(name)) throw invalid('data.name', 'is not a command of Runtree');
  const options = data.type === ApplicationCommandType.ChatInput ? (data.options ?? []) : [];
  const values = COMMANDS[name].parameters.map((parameter) => {
    const option = options.find((given) => given.name === parameter.name);
    return option?.type === ApplicationCommandOptionType.String ? option.value.trim() : '';
  });
  return { ...request, action: { name, values } };
}

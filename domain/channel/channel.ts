// Channels as the API takes and shows them.
import { z } from 'zod';
import { Id, Timestamp } from '../common/shapes';
import { PageQuery } from '../common/page';
import { line } from '../common/text';
import { Digest } from './digest';
import { ChannelKind, isChat, KINDS } from './kinds';
import { ChannelEvent } from './notification';

const Fields = z.record(z.string(), z.unknown());

const ChannelChoices = z.strictObject({
  name: line(100),
  enabled: z.boolean(),
  events: z.array(ChannelEvent).max(20).describe('What it is told of. Default: everything'),
  projectIds: z.array(Id).max(200).describe("Only these projects' runs. Empty is all"),
  digest: Digest.nullable().describe('Today as one message a day, in place of single ones'),
});
export type ChannelChoices = z.infer<typeof ChannelChoices>;

export const CHANNEL_DEFAULTS: Omit<ChannelChoices, 'name'> = {
  enabled: true,
  events: ChannelEvent.options,
  projectIds: [],
  digest: null,
};

function inputOf(kind: ChannelKind): z.ZodObject {
  const { settings, credentials } = KINDS[kind].shape;
  return ChannelChoices.partial()
    .required({ name: true })
    .extend({
      kind: z.literal(kind),
      settings: (settings as z.ZodObject).prefault({}),
      credentials: (credentials as z.ZodObject).prefault({}),
    });
}

export const ChannelChanges = ChannelChoices.extend({
  settings: Fields.describe('Those that change. Null clears one'),
  credentials: Fields.describe('Those that change. A new address needs all of them again'),
})
  .partial()
  .meta({ id: 'ChannelChanges' });
export type ChannelChanges = z.infer<typeof ChannelChanges>;

export type ChannelInput = ChannelChanges & { name: string; kind: ChannelKind };
export const ChannelInput = z
  .discriminatedUnion('kind', ChannelKind.options.map(inputOf) as [z.ZodObject, ...z.ZodObject[]], {
    error: `must be one of: ${ChannelKind.options.join(', ')}`,
  })
  .meta({ id: 'ChannelInput' }) as unknown as z.ZodType<ChannelInput>;

export const Channel = z
  .object({
    id: Id,
    kind: ChannelKind,
    ...ChannelChoices.shape,
    settings: Fields,
    hookUrl: z.string().nullable().describe('Where Discord, or Telegram with a webhook, calls Runtree'),
    pending: z.int().describe('How many messages wait to be sent'),
    digestDueAt: Timestamp.nullable(),
    lastError: z.string().nullable().describe('Null again once it works'),
    lastSentAt: Timestamp.nullable(),
    createdAt: Timestamp,
  })
  .meta({ id: 'Channel' });
export type Channel = z.infer<typeof Channel>;

export const ChannelQuery = PageQuery.extend({ name: ChannelChoices.shape.name.optional() });
export type ChannelQuery = z.infer<typeof ChannelQuery>;

export const ChannelTest = z
  .object({ error: z.string().nullable().describe('Null if the service took the message') })
  .meta({ id: 'ChannelTest' });
export type ChannelTest = z.infer<typeof ChannelTest>;

export function hookUrlOf(
  publicUrl: string,
  { id, kind, settings }: Pick<Channel, 'id' | 'kind' | 'settings'>,
): string | null {
  return kind === 'discord' || settings.receive === 'webhook' ? `${publicUrl}/hooks/${kind}/${id}` : null;
}

/** A bot may be there only to take commands. */
export function hasDestination({ kind, settings }: Pick<Channel, 'kind' | 'settings'>): boolean {
  return !isChat(kind) || settings.chatId !== undefined;
}

/** Where its notifications go, as far as that is no secret. */
export function describeDestination({ kind, settings: { chatId, to } }: Channel): string {
  if (Array.isArray(to)) return to.join(', ');
  if (kind === 'slack' || kind === 'webhook') return 'its URL';
  return typeof chatId === 'string' ? `chat ${chatId}` : 'no chat until one is set';
}

// Between the channel form, where settings are text, and a request's body.
import { type Channel, CHANNEL_DEFAULTS, type ChannelInput } from '../../domain/channel/channel';
import { KINDS, newSigningSecret } from '../../domain/channel/kinds';
import { localZone } from '../../domain/common/wall-clock';
import { orNull } from '../forms/values';

type Texts = Record<string, string | undefined>;

export interface ChannelValues extends Pick<Channel, 'name' | 'kind' | 'enabled' | 'events' | 'projectIds'> {
  settings: Texts;
  credentials: Texts;
  hasDigest: boolean;
  digest: { time: string; timezone: string; quietFrom: string };
}

export function valuesOf(channel?: Channel): ChannelValues {
  const digest = {
    time: channel?.digest?.time ?? '07:30',
    timezone: channel?.digest?.timezone ?? localZone(),
    quietFrom: channel?.digest?.quietFrom ?? '',
  };
  if (!channel) {
    const settings = { receive: 'polling', security: 'starttls' };
    return {
      name: '',
      kind: 'telegram',
      ...CHANNEL_DEFAULTS,
      hasDigest: false,
      digest,
      settings,
      credentials: { signingSecret: newSigningSecret() },
    };
  }
  const { name, kind, enabled, events, projectIds } = channel;
  const settings = Object.entries(channel.settings).map(
    ([field, value]) => [field, [value].flat().join(', ')] as const,
  );
  return {
    name,
    kind,
    enabled,
    events,
    projectIds,
    hasDigest: channel.digest !== null,
    digest,
    settings: Object.fromEntries(settings),
    credentials: {},
  };
}

/** Only the fields of the chosen kind. An empty credential stays as it is, and an empty setting is cleared. */
export function bodyOf(
  { settings, credentials, hasDigest, digest, ...choices }: ChannelValues,
  isNew: boolean,
): ChannelInput {
  const { shape } = KINDS[choices.kind];
  const fields = (names: object, valueOf: (name: string) => unknown): Record<string, unknown> =>
    Object.fromEntries(Object.keys(names).map((name) => [name, valueOf(name)]));
  return {
    ...choices,
    digest: hasDigest ? { ...digest, quietFrom: orNull(digest.quietFrom) } : null,
    settings: fields(
      shape.settings.shape,
      (name) => settingOf(name, settings[name]) ?? (isNew ? undefined : null),
    ),
    credentials: fields(shape.credentials.shape, (name) => orNull(credentials[name] ?? '') ?? undefined),
  };
}

function settingOf(name: string, typed = ''): unknown {
  const text = orNull(typed);
  if (text === null) return null;
  if (name === 'to') return text.split(/[\s,;]+/).filter(Boolean);
  return name === 'port' ? Number(text) : text;
}

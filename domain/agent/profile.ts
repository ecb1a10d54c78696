import { z } from 'zod';
import { AgentName, AgentSettings } from './agent';
import { ModelName } from './model-name';
import { Price } from '../usage/budget';
import { Id, Timestamp, WebUrl } from '../common/shapes';
import { TextOrSecret, Variables } from '../sandbox/environment';
import { PageQuery } from '../common/page';
import { Provider } from './provider';
import { SecretName } from '../secret/secret';
import { document, KB, line } from '../common/text';

export const ProfileName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, 'must hold only letters, digits, ., _ and -');

const MAX_MCP_SERVERS = 20;
const DAY_SECONDS = 86_400;

export const McpServer = z
  .union(
    [
      z.strictObject({
        command: line(1000),
        args: z
          .array(document(10 * KB))
          .max(100)
          .optional(),
        env: Variables.optional(),
      }),
      z.strictObject({
        url: WebUrl,
        headers: z.record(z.string().regex(/^[\w-]+$/), TextOrSecret).optional(),
      }),
    ],
    'must be { command, args?, env? } or { url, headers? }',
  )
  .meta({ id: 'McpServer' });
export type McpServer = z.infer<typeof McpServer>;

const WaitOnLimit = z.strictObject({
  action: z.literal('wait'),
  attempts: z.int().min(1).max(50).default(3).describe('How many times to wait'),
  seconds: z
    .int()
    .min(1)
    .max(DAY_SECONDS)
    .default(900)
    .describe('How long, where the provider names no time'),
  maxSeconds: z
    .int()
    .min(1)
    .max(31 * DAY_SECONDS)
    .default(DAY_SECONDS)
    .describe('Give up if the provider names a longer time'),
});

export const OnLimit = z
  .discriminatedUnion(
    'action',
    [WaitOnLimit, z.strictObject({ action: z.literal('fallback'), profileId: Id })],
    'needs an action: wait or fallback',
  )
  .meta({ id: 'OnLimit' });
export type OnLimit = z.infer<typeof OnLimit>;

/** What only a profile can set. */
const OwnSettings = z.strictObject({
  instructions: document(100 * KB)
    .nullable()
    .describe("Added to the agent's system prompt"),
  mcpServers: z
    .record(z.string().regex(/^[A-Za-z][A-Za-z0-9-]{0,31}$/, 'must be letters, digits and dashes'), McpServer)
    .refine(
      (servers) => Object.keys(servers).length <= MAX_MCP_SERVERS,
      `must be at most ${MAX_MCP_SERVERS}`,
    ),
  provider: Provider.nullable().describe("The API that the key is for. Default: by the model's name"),
  credential: SecretName.nullable().describe(
    "The secret that holds the key. Default: the provider's usual name",
  ),
  env: Variables,
  prices: z.record(ModelName, Price).describe('By model, in place of the built-in table'),
  onLimit: OnLimit.nullable().describe('What follows a rate limit, an exhausted quota or an outage'),
});

export const ProfileSettings = z.strictObject({
  name: ProfileName,
  agent: AgentName,
  ...AgentSettings.pick({ model: true, reasoning: true, limits: true, budget: true }).shape,
  ...OwnSettings.shape,
});
export type ProfileSettings = z.infer<typeof ProfileSettings>;

export const PROFILE_DEFAULTS: Omit<ProfileSettings, 'name' | 'agent'> = {
  model: null,
  reasoning: null,
  limits: {},
  budget: {},
  instructions: null,
  mcpServers: {},
  provider: null,
  credential: null,
  env: {},
  prices: {},
  onLimit: null,
};

export const ProfileChanges = ProfileSettings.partial().meta({ id: 'ProfileChanges' });
export type ProfileChanges = z.infer<typeof ProfileChanges>;

export const ProfileInput = ProfileChanges.required({ name: true, agent: true }).meta({ id: 'ProfileInput' });
export type ProfileInput = z.infer<typeof ProfileInput>;

export const Profile = z
  .object({
    id: Id,
    ...ProfileSettings.shape,
    shared: z
      .literal(true)
      .optional()
      .describe("It is the organisation's. A workspace's own of the same name outranks it"),
    createdAt: Timestamp,
  })
  .meta({ id: 'Profile' });
export type Profile = z.infer<typeof Profile>;

/** The part of a profile that a run's spec keeps under its name. The rest is merged into the spec. */
export const FrozenProfile = z.object({ id: Id, name: ProfileName, ...OwnSettings.shape });
export type FrozenProfile = z.infer<typeof FrozenProfile>;

export const ProfileQuery = PageQuery.extend({ name: line(100).optional() });
export type ProfileQuery = z.infer<typeof ProfileQuery>;

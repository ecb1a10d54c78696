// What a project's sandboxes get, and where each setting came from.
import { z } from 'zod';
import { CommitId, Id } from '../common/shapes';
import { RefName } from '../project/project';
import { Service, TextOrSecret, Verify } from '../sandbox/environment';
import { WantedToolchain } from '../sandbox/toolchains';
import { ConfigFile } from './config';
import { Consent } from './consent';

/** In order of rank. */
const Origin = z.enum(['project', 'file', 'detected']);

export interface Setting<Value> {
  value: Value;
  from: z.infer<typeof Origin>;
  reason: string;
}

function setting<Value>(value: z.ZodType<Value>): z.ZodType<Setting<Value>> {
  return z.object({ value, from: Origin, reason: z.string().describe('Where it came from, in words') });
}

export const Environment = z
  .object({
    commit: CommitId.describe('The commit that was looked at'),
    file: ConfigFile.nullable().describe("The repository's settings. For a `ref`, those of the base branch"),
    image: setting(z.string()),
    toolchains: setting(z.array(WantedToolchain)),
    setup: setting(z.string().describe('Empty for none')),
    verify: setting(Verify),
    tests: setting(z.array(z.string())),
    browser: setting(z.boolean()),
    hosts: z.array(setting(z.string())).describe('Beside the package registries'),
    services: z.record(z.string(), setting(Service)),
    env: z.record(z.string(), setting(TextOrSecret)),
    offeredImage: z
      .object({ image: z.string(), path: z.string() })
      .nullable()
      .describe('That of a devcontainer.json. It is used only once the project or the file names it'),
    offeredNode: z
      .object({ version: z.string(), path: z.string() })
      .nullable()
      .describe(
        'The newest Node.js that the CI tests with, where none is pinned. Only the file can choose it',
      ),
    needsConsent: Consent.describe(
      'What the file names and no admin has allowed. Until then no sandbox starts',
    ),
  })
  .meta({ id: 'Environment' });
export type Environment = z.infer<typeof Environment>;

/** Without what is only offered, which no run needs. */
export type UsedEnvironment = Omit<Environment, 'offeredImage' | 'offeredNode'>;

/** Where a run would start. */
export const StartQuery = z.strictObject({
  ref: RefName.optional().describe('A branch, tag or full commit id. Default: the base branch'),
  snapshotId: Id.optional().describe('An uploaded checkout, instead'),
});
export type StartQuery = z.infer<typeof StartQuery>;

export function valuesOf<Value>(settings: Record<string, Setting<Value>>): Record<string, Value> {
  return Object.fromEntries(Object.entries(settings).map(([name, { value }]) => [name, value]));
}

/** The settings in words, for a screen. Those that are empty and that nobody has set are left out. */
export function describeSettings(environment: Environment): (Setting<string> & { name: string })[] {
  const { image, toolchains, setup, verify, tests, browser, hosts, services, env } = environment;
  const row = (
    name: string,
    { from, reason }: Setting<unknown>,
    value: string,
  ): Setting<string> & { name: string } => ({
    name,
    value,
    from,
    reason,
  });
  const commands = Object.entries(verify.value).map(([name, command]) => `${name}: ${command}`);
  return [
    row('Image', image, image.value),
    ...toolchains.value.map(({ tool, version, from }) =>
      row('Toolchain', { ...toolchains, reason: `found ${from}` }, `${tool} ${version}`),
    ),
    ...(browser.value ? [row('Browser', browser, 'yes')] : []),
    row('Setup', setup, setup.value.trim() || 'none'),
    row('Verify', verify, commands.join('\n') || 'none'),
    ...(tests.value.length > 0 ? [row('Tests', tests, tests.value.join(', '))] : []),
    ...Object.entries(services).map(([name, service]) =>
      row('Service', service, `${name}: ${service.value.image}`),
    ),
    ...Object.entries(env).map(([name, { value, ...origin }]) =>
      row(
        'Variable',
        { value, ...origin },
        typeof value === 'string' ? `${name}=${value}` : `${name}, from the secret ${value.secret}`,
      ),
    ),
    ...hosts.map((host) => row('Host', host, host.value)),
  ];
}

// What a sandbox is given beside its checkout: variables, and services to test against.
import { z } from 'zod';
import { MAX_ENV_BYTES } from './limits';
import { SecretName } from '../secret/secret';
import { document, KB, line } from '../common/text';

export const TextOrSecret = z.union(
  [document(MAX_ENV_BYTES), z.strictObject({ secret: SecretName })],
  'must be text (a number needs quotes), or { secret: NAME }',
);

export const Variables = z.record(
  SecretName.regex(/^(?!RUNTREE_)/, 'must not start with RUNTREE_'),
  TextOrSecret,
);
export type Variables = z.infer<typeof Variables>;

export function secretsIn(variables: Variables = {}): string[] {
  return Object.values(variables).flatMap((value) => (typeof value === 'string' ? [] : value.secret));
}

export const ImageName = z
  .string()
  .regex(/^[a-z0-9](?!.*\.\.)[\w.:/@-]{0,254}$/, 'must be a Docker image name');

export const Script = document(64 * KB);

/** Removes the BOM and CRLFs of a Windows editor, which break bash. Mixed line ends are taken as intended. */
export function asScript(text: string): string {
  return (/(?<!\r)\n/.test(text) ? text : text.replaceAll('\r\n', '\n')).replace(/^\uFEFF/, '');
}

const MAX_VERIFY_COMMANDS = 20;

/** The commands that show whether the code works, by name. */
export const Verify = z
  .record(
    z
      .string()
      .regex(/^[A-Za-z][\w:-]{0,63}$/, 'must start with a letter, and hold only letters, digits, _, : and -'),
    document(8 * KB).regex(/\S/, 'must not be empty'),
    {
      error: ({ code }) =>
        code === 'invalid_type'
          ? 'must be a map from names to commands, such as { test: npm test }'
          : undefined,
    },
  )
  .refine(
    (commands) => Object.keys(commands).length <= MAX_VERIFY_COMMANDS,
    `must be at most ${MAX_VERIFY_COMMANDS} commands`,
  );
export type Verify = z.infer<typeof Verify>;

export const Service = z.strictObject({
  image: ImageName,
  env: Variables.optional(),
  ready: Script.optional().describe('A shell command, run in the service, that succeeds once it is ready'),
  readySeconds: z.int().min(1).max(600).optional().describe('How long that may take. Default: 60'),
  command: z.array(Script).max(100).optional().describe("Replaces the image's own"),
  writable: z
    .array(line(500).regex(/^(\/(?!\.\.?(\/|$))[\w.@-]+)+$/, 'must be an absolute path'))
    .max(20)
    .optional()
    .describe("Empty folders that it may write to, beside /tmp, /run and the image's volumes"),
  memoryMb: z.int().min(64).max(65_536).optional().describe('With its files. Default: 1024'),
});
export type Service = z.infer<typeof Service>;

const MAX_SERVICES = 8;

export const Services = z
  .record(z.string().regex(/^[a-z][a-z0-9_-]{0,31}$/, 'must be a short lower-case name'), Service)
  .refine((services) => Object.keys(services).length <= MAX_SERVICES, `must be at most ${MAX_SERVICES}`);
export type Services = z.infer<typeof Services>;

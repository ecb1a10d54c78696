import { z } from 'zod';
import { Timestamp, BaseUrl } from '../common/shapes';
import { MAX_SECRET_BYTES } from '../sandbox/limits';
import { DEFAULT_SECRETS, looksLikeModelKey } from '../agent/provider';
import { document } from '../common/text';

export const SecretName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,99}$/, 'must be letters, digits and underscores, like ANTHROPIC_API_KEY');

const AllowInSandbox = z
  .boolean()
  .describe('Whether it may enter a sandbox, where any member and any agent can read it');

export const SecretInput = z
  .strictObject({
    name: SecretName,
    // Pasted and piped values come with stray line ends, and no key depends on them.
    value: document(MAX_SECRET_BYTES)
      .overwrite((value) => value.replaceAll('\r\n', '\n').trim())
      .min(1, 'must not be empty'),
    baseUrl: BaseUrl.nullish().describe(
      "For a model key: where the gateway sends it, instead of the provider's own address. Left out, it stays",
    ),
    allowInSandbox: AllowInSandbox.optional(),
  })
  .meta({ id: 'SecretInput' });
export type SecretInput = z.infer<typeof SecretInput>;

export const SecretChanges = z.strictObject({ allowInSandbox: AllowInSandbox }).meta({ id: 'SecretChanges' });
export type SecretChanges = z.infer<typeof SecretChanges>;

const SecretPurpose = z.enum(['model', 'git']);
export type SecretPurpose = z.infer<typeof SecretPurpose>;

export const PURPOSE_NAMES: Record<SecretPurpose, string> = { model: 'model key', git: 'git credential' };

/** The value is never read back. */
export const Secret = z
  .object({
    name: SecretName,
    baseUrl: z.string().nullable(),
    purpose: SecretPurpose.nullable().describe(
      'What Runtree itself uses it for, or has used it for. Such a secret enters no sandbox until an admin allows it',
    ),
    allowInSandbox: AllowInSandbox,
    updatedAt: Timestamp,
  })
  .meta({ id: 'Secret' });
export type Secret = z.infer<typeof Secret>;

export interface RevealedSecret {
  name: string;
  value: string;
  baseUrl: string | null;
}

/** Judges by the secret alone. A secret also becomes a model key when a profile names it as its credential. */
export function isModelKey({ name, value, baseUrl }: RevealedSecret): boolean {
  return baseUrl !== null || Object.values(DEFAULT_SECRETS).flat().includes(name) || looksLikeModelKey(value);
}

/** Why a value cannot be a model's key, as the rest of a sentence about it. */
export function whyNoKey(value: string): string | undefined {
  if (value.startsWith('{')) return "holds JSON, such as an agent's login file, and not a key";
  return /^[!-~]+$/.test(value) ? undefined : 'holds spaces, line breaks or other characters that no key has';
}

/** Why a secret may not enter a sandbox, and what to do about it. */
export function whyKeptOut({ name, purpose }: Secret): { cause: string; nextStep: string } {
  return {
    cause: purpose
      ? `The secret ${name} is a ${PURPOSE_NAMES[purpose]}, which no admin has allowed into sandboxes`
      : `An admin keeps the secret ${name} out of sandboxes`,
    nextStep: `Use another secret, or have an admin allow the secret ${name} into sandboxes, which lets every member read it.`,
  };
}

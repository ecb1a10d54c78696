import { z } from 'zod';
import { CloudAccount, CloudInput } from '../agent/cloud';
import { BaseUrl, Id, Timestamp } from '../common/shapes';
import { MAX_SECRET_BYTES } from '../sandbox/limits';
import { DEFAULT_SECRETS, looksLikeModelKey } from '../agent/provider';
import { document } from '../common/text';

export const SecretName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,99}$/, 'must be letters, digits and underscores, like ANTHROPIC_API_KEY');

const AllowInSandbox = z
  .boolean()
  .describe('Whether it may enter a sandbox, where any member and any agent can read it');

const ProjectIds = z
  .array(Id)
  .max(1000)
  .nullable()
  .describe('The only projects that may use it. Null: every project. Empty: none');

const GitHosts = z
  .array(
    z
      .string()
      .trim()
      .toLowerCase()
      .max(260)
      .regex(/^[a-z0-9][a-z0-9.-]*(:\d{1,5})?$/, 'must be a host, like github.com or git.example.com:8443'),
  )
  .max(50)
  .describe("For a shared secret: the only servers that get it as a project's git credential or forge token");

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
    cloud: CloudInput.nullish(),
    allowInSandbox: AllowInSandbox.optional(),
    projectIds: ProjectIds.optional(),
  })
  .meta({ id: 'SecretInput' });
export type SecretInput = z.infer<typeof SecretInput>;

export const SharedSecretInput = SecretInput.extend({ gitHosts: GitHosts.optional() }).meta({
  id: 'SharedSecretInput',
});
export type SharedSecretInput = z.infer<typeof SharedSecretInput>;

export const SecretChanges = SecretInput.pick({ allowInSandbox: true, projectIds: true }).meta({
  id: 'SecretChanges',
});
export type SecretChanges = z.infer<typeof SecretChanges>;

export const SharedSecretChanges = SecretChanges.extend({ gitHosts: GitHosts.optional() }).meta({
  id: 'SharedSecretChanges',
});
export type SharedSecretChanges = z.infer<typeof SharedSecretChanges>;

const SecretPurpose = z.enum(['model', 'git']);
export type SecretPurpose = z.infer<typeof SecretPurpose>;

export const PURPOSE_NAMES: Record<SecretPurpose, string> = { model: 'model key', git: 'git credential' };

/** The value is never read back. */
export const Secret = z
  .object({
    name: SecretName,
    baseUrl: z.string().nullable(),
    cloud: CloudAccount.nullable(),
    purpose: SecretPurpose.nullable().describe(
      'What Runtree itself uses it for, or has used it for. Such a secret enters no sandbox until an admin allows it',
    ),
    allowInSandbox: AllowInSandbox,
    projectIds: ProjectIds,
    shared: z.boolean().describe("It is the organisation's. A workspace's own of the same name outranks it"),
    gitHosts: GitHosts.nullable(),
    updatedAt: Timestamp,
  })
  .meta({ id: 'Secret' });
export type Secret = z.infer<typeof Secret>;

export interface RevealedSecret {
  name: string;
  value: string;
  baseUrl: string | null;
  cloud: CloudAccount | null;
  shared: boolean;
}

/** Judges by the secret alone. A secret also becomes a model key when a profile names it as its credential. */
export function isModelKey({ name, value, baseUrl, cloud }: Omit<RevealedSecret, 'shared'>): boolean {
  return (
    baseUrl !== null ||
    cloud !== null ||
    Object.values(DEFAULT_SECRETS).flat().includes(name) ||
    looksLikeModelKey(value)
  );
}

/** Why a value cannot be a model's key, as the rest of a sentence about it. */
export function whyNoKey(value: string): string | undefined {
  if (value.startsWith('{')) return "holds JSON, such as an agent's login file, and not a key";
  return /^[!-~]+$/.test(value) ? undefined : 'holds spaces, line breaks or other characters that no key has';
}

/** A project, as an owner needs to know it to limit a shared secret. */
export const ProjectName = z
  .object({ id: Id, name: z.string(), workspace: z.string(), archived: z.boolean() })
  .meta({ id: 'ProjectName' });
export type ProjectName = z.infer<typeof ProjectName>;

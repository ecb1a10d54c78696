import { z } from 'zod';
import { Timestamp, WebUrl } from './common';
import { MAX_SECRET_BYTES } from './limits';
import { document } from './text';

export const SecretName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,99}$/, 'must be letters, digits and underscores, like ANTHROPIC_API_KEY');

export const SecretInput = z
  .strictObject({
    name: SecretName,
    // Pasted and piped values come with stray line ends, and no key depends on them.
    value: document(MAX_SECRET_BYTES)
      .overwrite((value) => value.replaceAll('\r\n', '\n').trim())
      .min(1, 'must not be empty'),
    baseUrl: WebUrl.refine(
      (url) => !/[?#]|\/\/[^/]*@/.test(url),
      'must have no credentials, query or fragment',
    )
      .nullish()
      .describe(
        "For a model key: where the gateway sends it, instead of the provider's own address. Left out, it stays",
      ),
  })
  .meta({ id: 'SecretInput' });
export type SecretInput = z.infer<typeof SecretInput>;

/** The value is never read back. */
export const Secret = z
  .object({ name: SecretName, baseUrl: z.string().nullable(), updatedAt: Timestamp })
  .meta({ id: 'Secret' });
export type Secret = z.infer<typeof Secret>;

export interface RevealedSecret {
  name: string;
  value: string;
  baseUrl: string | null;
}

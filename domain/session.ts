import { z } from 'zod';

export const SignIn = z.union(
  [z.strictObject({ token: z.string().trim() }), z.strictObject({ ticket: z.string() })],
  'must hold a token, or the ticket of a sign-in link',
);
export type SignIn = z.infer<typeof SignIn>;

export const Viewer = z
  .object({
    name: z.string(),
    isInstallAdmin: z.boolean(),
    temporalWebUrl: z.string().nullable().describe("The page of this install's namespace in Temporal Web"),
  })
  .meta({ id: 'Viewer' });
export type Viewer = z.infer<typeof Viewer>;

import { z } from 'zod';
import type { InvitationOffer } from '../../domain/people/people';
import { type NewSession, SignIn } from '../../domain/people/session';

/** Signing in and out. These paths are whole, with no prefix to add. They need no role, and OpenAPI omits them. */
export const sessionRoutes = {
  'POST /login': { body: SignIn, answer: z.custom<NewSession>(), creates: true },
  'DELETE /login': {},
  'POST /session': { body: SignIn },
  'DELETE /api/v1/session': {},
  'POST /session/invitation': {
    body: z.strictObject({ invitation: z.string() }),
    answer: z.custom<InvitationOffer>(),
  },
};

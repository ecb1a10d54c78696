import { z } from 'zod';
import { type InvitationOffer, Password } from '../../domain/people/people';
import { type NewSession, SignIn } from '../../domain/people/session';
import {
  type AccountQuestion,
  CliChallenge,
  type SignInOptions,
  SignOnStart,
} from '../../domain/sign-on/sign-on';

/** The provider's page, for the browser to go to. */
const Departure = z.custom<{ url: string }>();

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
  'GET /session/options': { answer: z.custom<SignInOptions>() },
  'POST /session/sign-on': { body: SignOnStart, answer: Departure },
  'POST /api/v1/session/link': { body: z.strictObject({ password: Password.optional() }), answer: Departure },
  'POST /session/sign-on/finish': {
    body: z.strictObject({ query: z.string() }),
    answer: z.custom<{ question: AccountQuestion | null }>(),
  },
  'POST /api/v1/session/cli-code': {
    body: z.strictObject({ challenge: CliChallenge }),
    answer: z.custom<{ code: string }>(),
  },
};

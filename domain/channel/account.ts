import { z } from 'zod';
import { Id, Timestamp } from '../common/shapes';

export const LINK_CODE_MINUTES = 10;
export const MAX_GUESSES = 5;
export const GUESS_MINUTES = 15;

/** Crockford's base 32, which has no letter that looks like a digit. */
const ALPHABET = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';

export const ChatAccount = z
  .object({
    id: Id,
    channelId: Id,
    channelName: z.string(),
    chatUserId: z.string(),
    chatName: z.string().describe('As it was when the account was linked'),
    userId: Id,
    userName: z.string(),
    createdAt: Timestamp,
  })
  .meta({ id: 'ChatAccount' });
export type ChatAccount = z.infer<typeof ChatAccount>;

export const LinkCode = z
  .object({
    code: z.string().describe("For the bot's command `link`. It is shown only here"),
    expiresAt: Timestamp,
  })
  .meta({ id: 'LinkCode' });
export type LinkCode = z.infer<typeof LinkCode>;

/** 50 random bits. */
export function newLinkCode(): string {
  const letters = Array.from(crypto.getRandomValues(new Uint8Array(10)), (byte) => ALPHABET[byte % 32]).join(
    '',
  );
  return `${letters.slice(0, 5)}-${letters.slice(5)}`;
}

/** The same for a code however it is typed. */
export function plainLinkCode(typed: string): string {
  return typed
    .toUpperCase()
    .replaceAll('O', '0')
    .replace(/[IL]/g, '1')
    .replace(/[^\dA-Z]/g, '');
}

// The code goes from the browser to the CLI, and not the other way. So a stranger's link signs no stranger in by itself.
import { conflict, unauthenticated } from '../../domain/common/refusal';
import type { Caller } from '../../domain/people/session';
import { insertCliCode, spendCliCode } from '../../store/cli-codes';
import type { SignInStep } from '../people/sign-in-step';
import type { Services } from '../services';

export async function createCliCode(
  { db }: Services,
  { sessionId }: Caller,
  challenge: string,
): Promise<{ code: string }> {
  if (!sessionId) throw conflict('A token has no session to share. Sign in first.');
  return { code: await insertCliCode(db, sessionId, challenge) };
}

/** The CLI's session has the rights and the end of the browser's, or each could renew the other for ever. */
export function byCliCode(code: string, verifier: string): SignInStep {
  return async (tx) => {
    const session = await spendCliCode(tx, code, verifier);
    if (!session) {
      throw unauthenticated('This code is wrong, used or too old, or is for another sign-in. Begin again.');
    }
    const { userId, workspaceId, method, expiresAt, token } = session;
    return {
      userId,
      workspaceId,
      method,
      expiresAt,
      token: token ?? undefined,
      action: 'Sign in from a browser',
    };
  };
}

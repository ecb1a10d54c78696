// The code goes from the browser to the CLI, and not the other way. So a stranger's link signs no stranger in by itself.
import { conflict, unauthenticated } from '../../domain/common/refusal';
import type { Caller } from '../../domain/people/session';
import { hasCliCode, insertCliCode, spendCliCode } from '../../store/cli-codes';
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
export async function byCliCode({ db }: Services, code: string, verifier: string): Promise<SignInStep> {
  const wrong = unauthenticated(
    'This code is wrong, used or too old, or is for another sign-in. Begin again.',
  );
  if (!(await hasCliCode(db, code, verifier))) throw wrong;

  return async (tx) => {
    const session = await spendCliCode(tx, code, verifier);
    if (!session) throw wrong;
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

// A sandbox that held a project's git credential could push by itself, past the policy. That holds for any project's sandbox.
import type { Scope } from '../../domain/common/shapes';
import { RunFault } from '../../domain/run/failure';
import type { Db } from '../../store/database';
import { findPolicyCredential } from '../../store/policy-credentials';

export async function keepOutCredentials(db: Db, scope: Scope, wanted: string[]): Promise<void> {
  const secret = await findPolicyCredential(db, scope, wanted);
  if (!secret) return;
  throw new RunFault(
    'secret_not_allowed',
    `${secret} can push to a project that has a review policy, so it enters no sandbox`,
    'Give the sandbox a token of its own, which can only read.',
  );
}

import type { Db } from '../../store/database';
import type { SignInMethod } from '../../store/sessions';

/**
 * The last step of a sign-in, which runs in the transaction that makes the session. Slow work, such as hashing a
 * password, comes before it. Without a `workspaceId`, the session is in the first workspace that the user joined.
 */
export type SignInStep = (tx: Db) => Promise<{
  userId: string;
  workspaceId?: string;
  token?: { id: string; name: string };
  /** Default: `password`, which has the strictest rules. */
  method?: SignInMethod;
  expiresAt?: Date;
  /** For the audit log. */
  action: string;
  /** Those whose members have changed. */
  changedWorkspaceIds?: string[];
  /** What to tell a user who turns out to be in no workspace. */
  whyNoWorkspace?: string;
}>;

import type { Db } from '../../store/database';

/**
 * The last step of a sign-in, which runs in the transaction that makes the session. Slow work, such as hashing a
 * password, comes before it. Without a `workspaceId`, the session is in the first workspace that the user joined.
 */
export type SignInStep = (tx: Db) => Promise<{
  userId: string;
  workspaceId?: string;
  token?: { id: string; name: string };
  /** For the audit log. */
  action: string;
}>;

import { Refusal } from '../../domain/common/refusal';
import type { Db } from '../../store/database';

/** Someone who is not signed in yet. */
export interface Visitor {
  address: string;
  /** The random id that a browser was given when it first signed in. */
  browser?: string;
  channel: string;
}

/**
 * The part of a sign-in that shares a transaction with the new session. Passwords are hashed before it, which is slow.
 * Without a workspace, the user arrives in the first that they joined.
 */
export type Entrance = (tx: Db) => Promise<{
  userId: string;
  workspaceId?: string;
  token?: { id: string; name: string };
  /** For the audit log. */
  action: string;
}>;

export function spentLink(nextStep: string): Refusal {
  return new Refusal('unauthenticated', `This link has been used, has expired or is incomplete. ${nextStep}`);
}

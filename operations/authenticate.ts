import type { Actor } from '../domain/common';
import { Refusal } from '../domain/refusal';
import { findActor } from '../store/workspaces';
import type { Services } from './services';

export async function authenticate({ db }: Services, token: string | undefined): Promise<Actor> {
  if (!token) throw new Refusal('unauthenticated', 'Send a token as `Authorization: Bearer <token>`.');
  const actor = await findActor(db, token);
  if (!actor) {
    throw new Refusal(
      'unauthenticated',
      "This token is not valid. The admin's is in the file `token` in RUNTREE_HOME.",
    );
  }
  return actor;
}

import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../domain/common/text';
import { loadRevisions, reportProblem, type TriggerRef } from '../../store/triggers';
import type { Services } from '../services';
import { openMailbox } from './email';
import { MailboxReader } from './read-mailbox';

const FIRST_WAIT_MS = 1000;
/** Servers lock an account that keeps trying a wrong password. */
const LONGEST_WAIT_MS = 5 * 60_000;

export function loadMailboxes({ db }: Services): ReturnType<typeof loadRevisions> {
  return loadRevisions(db, 'email');
}

/** Keeps a connection to an e-mail trigger's mailbox until the signal aborts. */
export async function watchMailbox(
  services: Services,
  trigger: TriggerRef,
  signal: AbortSignal,
): Promise<void> {
  for (let waitMs = FIRST_WAIT_MS; !signal.aborted; waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS)) {
    const began = Date.now();
    await connectAndRead(services, trigger, signal)
      .catch((error: unknown) =>
        signal.aborted
          ? undefined
          : reportProblem(services.db, trigger.id, `The mailbox is not being read. ${messageOf(error)}`),
      )
      .catch((err: unknown) =>
        services.log.warn({ triggerId: trigger.id, err }, 'A mailbox is not being read'),
      );
    if (Date.now() - began > LONGEST_WAIT_MS) waitMs = FIRST_WAIT_MS;
    await delay(waitMs, undefined, { signal }).catch(() => undefined);
  }
}

async function connectAndRead(services: Services, ref: TriggerRef, signal: AbortSignal): Promise<void> {
  const { trigger, mailbox } = await openMailbox(services, ref);
  await new MailboxReader(services, trigger, mailbox).readUntil(signal).finally(() => mailbox.close());
}

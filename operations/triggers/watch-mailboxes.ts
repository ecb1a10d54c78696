import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../domain/common/text';
import { loadRevisions, reportProblem, type TriggerRef } from '../../store/triggers';
import type { Services } from '../services';
import { openMailbox } from './email';
import { MailboxReader } from './read-mailbox';

const POLL_MS = 1000;
/** Servers lock an account that keeps trying a wrong password. */
const LONGEST_WAIT_MS = 5 * 60_000;

/** Keeps one connection for each e-mail trigger, and makes a new one when the trigger changes. */
export async function watchMailboxes(services: Services, signal: AbortSignal): Promise<void> {
  const watches = new Map<string, AbortController>();
  try {
    while (!signal.aborted) {
      const triggers = await loadRevisions(services.db, 'email');
      for (const [revision, watch] of watches) {
        if (triggers.some((trigger) => trigger.revision === revision)) continue;
        watch.abort();
        watches.delete(revision);
      }
      for (const trigger of triggers.filter(({ revision }) => !watches.has(revision))) {
        const watch = new AbortController();
        watches.set(trigger.revision, watch);
        void keepReading(services, trigger, watch.signal);
      }
      await delay(POLL_MS);
    }
  } finally {
    for (const watch of watches.values()) watch.abort();
  }
}

async function keepReading(services: Services, trigger: TriggerRef, signal: AbortSignal): Promise<void> {
  for (let waitMs = POLL_MS; !signal.aborted; waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS)) {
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
    if (Date.now() - began > LONGEST_WAIT_MS) waitMs = POLL_MS;
    await delay(waitMs, undefined, { signal }).catch(() => undefined);
  }
}

async function connectAndRead(services: Services, ref: TriggerRef, signal: AbortSignal): Promise<void> {
  const { trigger, mailbox } = await openMailbox(services, ref);
  await new MailboxReader(services, trigger, mailbox).readUntil(signal).finally(() => mailbox.close());
}

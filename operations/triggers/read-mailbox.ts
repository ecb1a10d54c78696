import { setTimeout as delay } from 'node:timers/promises';
import { conflict } from '../../domain/common/refusal';
import { counted, messageOf } from '../../domain/common/text';
import { MAX_AGE_DAYS } from '../../domain/trigger/email';
import { DAY_MS } from '../../domain/common/duration';
import type { Mailbox } from '../../integrations/mail/mailbox';
import {
  loadRevisions,
  lockTrigger,
  reportProblem,
  setCursor,
  type StoredTrigger,
  type TriggerRef,
} from '../../store/triggers';
import type { Services } from '../services';
import { admitMail } from './admit-mail';
import { MailCursor, openMailbox } from './email';
import { recordDelivery, recordRefusal } from './receive';

const FIRST_RETRY_MS = 1000;
/** Also how often an idle mailbox is checked, since some servers do not announce new mail. */
const LONGEST_WAIT_MS = 60_000;

/** Servers lock an account that keeps trying a wrong password. */
const LONGEST_RECONNECT_MS = 5 * 60_000;

/** Reads a mailbox over one connection. Each message is stored, under a key, before the cursor passes it. */
export class MailboxReader {
  #cursor: MailCursor;
  #changed = new AbortController();
  #cause = '';

  constructor(
    private readonly services: Services,
    private readonly trigger: StoredTrigger<'email'>,
    private readonly mailbox: Mailbox,
  ) {
    this.#cursor = MailCursor.parse(trigger.cursor);
    mailbox.onChange(() => this.#changed.abort());
  }

  async readUntil(signal: AbortSignal): Promise<void> {
    await this.#renumber();
    for (let retryMs = FIRST_RETRY_MS; !signal.aborted;) {
      this.#changed = new AbortController();
      const { postponed, nextUid } = this.#cursor;
      for (const uid of await this.mailbox.uidsFrom(nextUid)) await this.#take(uid, signal);
      // New mail never waits behind mail that is stuck.
      for (const uid of postponed) if (!this.#changed.signal.aborted) await this.#take(uid, signal);

      const waiting = this.#cursor.postponed.length;
      const problem =
        waiting > 0 ? `${counted(waiting, 'message')} will be tried again. ${this.#cause}` : null;
      await reportProblem(this.services.db, this.trigger.id, problem);
      retryMs = waiting > 0 ? Math.min(retryMs * 2, LONGEST_WAIT_MS) : FIRST_RETRY_MS;
      const wait = { signal: AbortSignal.any([signal, this.#changed.signal]) };
      await delay(waiting > 0 ? retryMs : LONGEST_WAIT_MS, undefined, wait).catch(() => undefined);
    }
  }

  /** When the server has given its messages new UIDs, every message that could be new is read again. */
  async #renumber(): Promise<void> {
    const { validity, nextUid } = this.mailbox.opened;
    const { since } = this.#cursor;
    if (validity === this.#cursor.validity) return;
    const postponed = await this.mailbox.uidsReceivedAfter(
      Math.max(since, Date.now() - MAX_AGE_DAYS * DAY_MS),
    );
    await this.#save({ since, validity, nextUid, postponed });
  }

  async #take(uid: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const isDone = await this.#record(uid).then(
      () => true,
      (error: unknown) => {
        this.#cause = messageOf(error);
        return false;
      },
    );
    const others = this.#cursor.postponed.filter((each) => each !== uid);
    const nextUid = Math.max(this.#cursor.nextUid, uid + 1);
    await this.#save({ ...this.#cursor, nextUid, postponed: isDone ? others : [...others, uid] });
  }

  async #record(uid: number): Promise<void> {
    const { services, trigger } = this;
    const source = await this.mailbox.source(uid);
    if (!source) return;
    const { since, validity } = this.#cursor;
    const mail = await admitMail(services, trigger, source, since);
    if ('reason' in mail) await recordRefusal(services, trigger, { ...mail, key: `${validity}:${uid}` });
    else await recordDelivery(services, trigger, mail);
  }

  async #save(cursor: MailCursor): Promise<void> {
    await this.services.db.$transaction(async (tx) => {
      const current = await lockTrigger(tx, this.trigger);
      if (MailCursor.parse(current.cursor).since !== cursor.since) {
        throw conflict('The trigger has been given another mailbox.');
      }
      await setCursor(tx, current.id, cursor);
    });
    this.#cursor = cursor;
  }
}

export function loadMailboxes({ db }: Services): ReturnType<typeof loadRevisions> {
  return loadRevisions(db, 'email');
}

/** Keeps a connection to an e-mail trigger's mailbox until the signal aborts. */
export async function watchMailbox(
  services: Services,
  trigger: TriggerRef,
  signal: AbortSignal,
): Promise<void> {
  for (let waitMs = FIRST_RETRY_MS; !signal.aborted; waitMs = Math.min(waitMs * 2, LONGEST_RECONNECT_MS)) {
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
    if (Date.now() - began > LONGEST_RECONNECT_MS) waitMs = FIRST_RETRY_MS;
    await delay(waitMs, undefined, { signal }).catch(() => undefined);
  }
}

async function connectAndRead(services: Services, ref: TriggerRef, signal: AbortSignal): Promise<void> {
  const { trigger, mailbox } = await openMailbox(services, ref);
  await new MailboxReader(services, trigger, mailbox).readUntil(signal).finally(() => mailbox.close());
}

import { z } from 'zod';
import type { Scope } from '../../domain/common/shapes';
import { conflict, invalid } from '../../domain/common/refusal';
import { MAX_TITLE_LENGTH } from '../../domain/task/task';
import { messageOf, shorten } from '../../domain/common/text';
import { checkEmailSettings, type MailboxTest } from '../../domain/trigger/email';
import { Mailbox } from '../../integrations/mail/mailbox';
import { lockTrigger, type StoredTrigger, type TriggerRef, unsealTriggerSecret } from '../../store/triggers';
import type { Services } from '../services';
import { admitMail } from './admit-mail';
import type { Kind } from './kind';

const TESTED_MESSAGES = 5;
const CONNECTION = ['host', 'port', 'security', 'user', 'folder'] as const;

/** How far a mailbox has been read. `postponed` lists the UIDs of messages to try again. */
export const MailCursor = z.object({
  since: z.number(),
  validity: z.string(),
  nextUid: z.int(),
  postponed: z.array(z.int()),
});
export type MailCursor = z.infer<typeof MailCursor>;

const Payload = z.object({ from: z.string(), subject: z.string(), messageId: z.string().nullable() });

export const email: Kind<'email'> = {
  defaultInputs: {
    from: '${{ payload.from }}',
    subject: '${{ payload.subject }}',
    body: '${{ payload.body }}',
  },
  check: (_services, trigger) => checkEmailSettings(trigger),

  async connect(trigger, password, before): Promise<MailCursor | undefined> {
    if (!password) {
      if (before && CONNECTION.every((field) => before[field] === trigger[field])) return undefined;
      // Otherwise anyone who may edit the trigger could have the stored password sent to their own server.
      throw invalid('secret', `is required${before ? ' again when the mailbox changes' : ''}: the password`);
    }
    const since = Date.now();
    const mailbox = await Mailbox.open(trigger, password);
    mailbox.close();

    const { validity, nextUid } = mailbox.opened;
    const isSameFolder =
      before?.user === trigger.user &&
      before.folder === trigger.folder &&
      (before.host === trigger.host || MailCursor.parse(before.cursor).validity === validity);
    return isSameFolder ? undefined : { since, validity, nextUid, postponed: [] };
  },

  interpret(_services, _trigger, { payload }) {
    const context = Payload.parse(payload);
    const subject = shorten(context.subject.replace(/[\s\p{Cc}]+/gu, ' ').trim(), MAX_TITLE_LENGTH);
    return { context: { ...context, subject }, title: subject || undefined };
  },
};

export async function openMailbox(
  { db, secretsKey }: Services,
  ref: TriggerRef,
): Promise<{ trigger: StoredTrigger<'email'>; mailbox: Mailbox }> {
  // One transaction, because an edit between the reads could send the new password to the old host.
  const { trigger, password } = await db.$transaction(async (tx) => {
    const trigger = await lockTrigger(tx, ref);
    if (trigger.kind !== 'email') throw conflict('Only an e-mail trigger has a mailbox.');
    return { trigger, password: await unsealTriggerSecret(tx, secretsKey, ref) };
  });
  return { trigger, mailbox: await Mailbox.open(trigger, password) };
}

/** Signs in, and tells what would become of the latest messages. It starts and stores nothing. */
export async function testMailbox(services: Services, scope: Scope, id: string): Promise<MailboxTest> {
  const { trigger, mailbox } = await openMailbox(services, { id, workspaceId: scope.workspaceId });
  try {
    const latest: MailboxTest['latest'] = [];
    const { since } = MailCursor.parse(trigger.cursor);
    for (const uid of await mailbox.latestUids(TESTED_MESSAGES)) {
      const source = await mailbox.source(uid);
      if (!source) continue;
      const mail = await admitMail(services, trigger, source, since).catch((outage: unknown) => ({
        summary: 'A message',
        reason: `${messageOf(outage)}.`,
      }));
      latest.unshift({ summary: shorten(mail.summary, 200), reason: 'reason' in mail ? mail.reason : null });
    }
    return { messages: mailbox.opened.messages, latest };
  } finally {
    mailbox.close();
  }
}

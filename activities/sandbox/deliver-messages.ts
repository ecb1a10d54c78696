// The worker's half of steering: it puts people's messages into a working agent's volume, and records which were read.
import { setTimeout as delay } from 'node:timers/promises';
import type { EventDraft } from '../../domain/run/event';
import { describeMessage } from '../../domain/run/message';
import type { SentMessage } from '../../domain/sandbox/sandbox';
import { MESSAGES, WORK } from '../../images/layout';
import { markRead, selectUnread } from '../../store/messages';
import { upload } from '../containers/archive';
import { type RunContext, sandboxOf } from '../context';

/** Each line of a run's log is announced as a message is, so this bounds how often Postgres is asked. */
const PAUSE_MS = 50;
/** An announcement can be lost. */
const POLL_MS = 2000;

/** Any number of workers may do this at once, since a message's file is named after it. */
export async function whileDelivering<Result>(
  context: RunContext,
  work: () => Promise<Result>,
): Promise<Result> {
  const done = new AbortController();
  if (context.run.spec.agent !== 'command') void keepDelivering(context, done.signal);
  return work().finally(() => done.abort());
}

async function keepDelivering(context: RunContext, signal: AbortSignal): Promise<void> {
  const { run, runChanges, log } = context;
  const uploaded = new Set<string>();
  let wake = (): void => undefined;
  const unsubscribe = runChanges.subscribe(run.id, () => wake());
  signal.addEventListener('abort', () => wake());
  while (await delay(PAUSE_MS, true, { signal }).catch(() => false)) {
    // Armed before reading, so that a message that comes during the read is not missed.
    const changed = new Promise<void>((resolve) => (wake = resolve));
    const poll = setTimeout(wake, POLL_MS);
    await uploadUnread(context, uploaded).catch((error: unknown) =>
      log.debug({ runId: run.id, err: error }, 'Delivering messages will try again'),
    );
    await changed;
    clearTimeout(poll);
  }
  unsubscribe();
}

async function uploadUnread(context: RunContext, uploaded: Set<string>): Promise<void> {
  const { db, run } = context;
  const messages = (await selectUnread(db, run.id)).filter(({ id }) => !uploaded.has(id));
  if (messages.length === 0) return;

  const files = messages.map((message) => ({
    path: `${MESSAGES}/${message.createdAt}_${message.id}`,
    content: JSON.stringify({ id: message.id, text: describeMessage(message) } satisfies SentMessage),
  }));
  await upload(sandboxOf(context, run).container, WORK, files);
  for (const { id } of messages) uploaded.add(id);
}

/** Call it before the events are stored: a worker that died in between would not see them again. */
export async function markReadIn({ db, run }: RunContext, events: EventDraft[]): Promise<void> {
  const ids = events.flatMap(({ data }) => (data?.read as string[] | undefined) ?? []);
  if (ids.length > 0) await markRead(db, run.id, ids);
}

// Notifications are stored in the transaction of the change that they tell of. A worker sends them afterwards.
import { randomUUID } from 'node:crypto';
import { hasDestination } from '../../domain/channel/channel';
import { waitsForDigest } from '../../domain/channel/digest';
import type { ChannelEvent, RunNews, TriggerPaused } from '../../domain/channel/notification';
import type { Scope } from '../../domain/common/shapes';
import { storable } from '../../domain/common/text';
import type { Question } from '../../domain/run/message';
import type { StoredRun } from '../../domain/run/stored';
import { loadEnabledChannels, type StoredChannel } from '../../store/channels';
import type { Db } from '../../store/database';
import { insertNotifications, type NewNotification } from '../../store/notifications';
import { loadRun } from '../../store/runs';

export async function notify(tx: Db, { workspaceId }: Scope, news: TriggerPaused): Promise<void> {
  const channels = await loadEnabledChannels(tx, { workspaceId });
  const subject = { ...news, reason: storable(news.reason) };
  await insertNotifications(
    tx,
    channels
      .filter((channel) => listensFor(channel, news.event))
      .map(({ id, digest }) => ({
        channelId: id,
        key: randomUUID(),
        subject,
        isHeld: waitsForDigest(digest, Date.now()),
      })),
  );
}

export function notifyOfRun(tx: Db, run: StoredRun, events: RunNews[]): Promise<void> {
  return tellChannels(tx, run, events, closingTimeOf(run), (event) => ({
    // Branches that reach the same budget make one message, and so do a landing and the batch that fails with it.
    key: `${event}:${event === 'approval_needed' ? run.id : run.rootRunId}`,
    subject: { event, runId: run.id },
  }));
}

/** A landing's only news is that an unverified tree is on the base branch, which cannot wait. */
function closingTimeOf(run: StoredRun): number {
  if (run.type === 'landing') return Date.now();
  const timeoutSeconds = run.type === 'human' ? run.spec.timeoutSeconds : null;
  return timeoutSeconds ? Date.now() + timeoutSeconds * 1000 : Infinity;
}

/** A question goes wherever approvals go, since both wait for a person. */
export function notifyOfQuestion(
  tx: Db,
  run: StoredRun,
  { id: questionId, deadline }: Question,
): Promise<void> {
  return tellChannels(tx, run, ['approval_needed'], Date.parse(deadline), () => ({
    key: `question_asked:${questionId}`,
    subject: { event: 'question_asked', runId: run.id, questionId },
  }));
}

/**
 * Each channel is sent the first of the `events` that it listens for.
 * A chat that started the run is always told at once, whatever its channel listens for.
 */
async function tellChannels(
  tx: Db,
  run: StoredRun,
  events: RunNews[],
  closesAt: number,
  newsOf: (event: RunNews) => Pick<NewNotification, 'key' | 'subject'>,
): Promise<void> {
  const [mostSpecific] = events;
  if (!mostSpecific) return;
  const channels = await loadEnabledChannels(tx, { workspaceId: run.workspaceId });
  if (channels.length === 0) return;
  const { triggerKind, triggerContext: origin } = run.parentRunId ? await loadRun(tx, run.rootRunId) : run;

  const rows = channels.flatMap((channel) => {
    const row = (event: RunNews, chatId: string | null): NewNotification => {
      const { key, subject } = newsOf(event);
      return { channelId: channel.id, key: [key, chatId].join(':'), chatId, subject };
    };
    const watchesProject = channel.projectIds.length === 0 || channel.projectIds.includes(run.projectId);
    const wanted = watchesProject ? events.find((event) => listensFor(channel, event)) : undefined;
    const startedInChat =
      triggerKind === 'manual' && origin.channelId === channel.id ? String(origin.chatId) : undefined;
    const isAlreadyTold = wanted && startedInChat === channel.settings.chatId;
    const isHeld = !(startedInChat && isAlreadyTold) && waitsForDigest(channel.digest, Date.now(), closesAt);
    return [
      ...(wanted ? [{ ...row(wanted, null), isHeld }] : []),
      ...(startedInChat && !isAlreadyTold ? [row(mostSpecific, startedInChat)] : []),
    ];
  });
  await insertNotifications(tx, rows);
}

function listensFor(channel: StoredChannel, event: ChannelEvent): boolean {
  return channel.events.includes(event) && hasDestination(channel);
}

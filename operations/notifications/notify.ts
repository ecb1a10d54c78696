// Notifications are stored in the transaction of the change that they tell of. A worker sends them afterwards.
import { randomUUID } from 'node:crypto';
import { isChat } from '../../domain/channel/kinds';
import type { ChannelEvent, RunNews, TriggerPaused } from '../../domain/channel/notification';
import type { Scope } from '../../domain/common/shapes';
import { storable } from '../../domain/common/text';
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
      .map(({ id }) => ({ channelId: id, key: randomUUID(), subject })),
  );
}

export function notifyOfRun(tx: Db, run: StoredRun, events: RunNews[]): Promise<void> {
  return tellChannels(tx, run, events, (event) => ({
    // Branches that reach the same budget share a key, so they make one message.
    key: `${event}:${event === 'budget_reached' ? run.rootRunId : run.id}`,
    subject: { event, runId: run.id },
  }));
}

/** A question goes wherever approvals go, since both wait for a person. */
export function notifyOfQuestion(tx: Db, run: StoredRun, questionId: string): Promise<void> {
  return tellChannels(tx, run, ['approval_needed'], () => ({
    key: `question_asked:${questionId}`,
    subject: { event: 'question_asked', runId: run.id, questionId },
  }));
}

/**
 * Each channel is sent the first of the `events` that it listens for.
 * A chat that started the run is always told, whatever its channel listens for.
 */
async function tellChannels(
  tx: Db,
  run: StoredRun,
  events: RunNews[],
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
    return [
      ...(wanted ? [row(wanted, null)] : []),
      ...(startedInChat && !isAlreadyTold ? [row(mostSpecific, startedInChat)] : []),
    ];
  });
  await insertNotifications(tx, rows);
}

function listensFor({ kind, settings, events }: StoredChannel, event: ChannelEvent): boolean {
  return events.includes(event) && (!isChat(kind) || settings.chatId !== undefined);
}

// Records what channels are to be told, in the transaction that makes it true. The worker sends it afterwards.
import { randomUUID } from 'node:crypto';
import { isChat } from '../../domain/channel/kinds';
import type { ChannelEvent, RunNews, TriggerPaused } from '../../domain/channel/notification';
import type { Scope } from '../../domain/common/shapes';
import { storable } from '../../domain/common/text';
import { loadEnabledChannels, type StoredChannel } from '../../store/channels';
import type { Db } from '../../store/database';
import { insertNotifications, type NewNotification } from '../../store/notifications';
import { loadRun, type StoredRun } from '../../store/runs';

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

/** `news` is all that the change counts as. The chat that started the run hears of it, whatever its channel listens for. */
export async function notifyOfRun(tx: Db, run: StoredRun, news: RunNews[]): Promise<void> {
  const [mostTelling] = news;
  if (!mostTelling) return;
  const channels = await loadEnabledChannels(tx, { workspaceId: run.workspaceId });
  if (channels.length === 0) return;
  const { triggerKind, triggerContext: origin } = run.parentRunId ? await loadRun(tx, run.rootRunId) : run;

  const rows = channels.flatMap((channel) => {
    const row = (event: RunNews, chatId: string | null): NewNotification => ({
      channelId: channel.id,
      // Ten branches that meet one budget are one piece of news.
      key: [event, event === 'budget_reached' ? run.rootRunId : run.id, chatId].join(':'),
      chatId,
      subject: { event, runId: run.id },
    });
    const watches = channel.projectIds.length === 0 || channel.projectIds.includes(run.projectId);
    const heardAs = watches ? news.find((event) => listensFor(channel, event)) : undefined;
    const askedIn =
      triggerKind === 'manual' && origin.channelId === channel.id ? String(origin.chatId) : undefined;
    const isTold = heardAs && askedIn === channel.settings.chatId;
    return [
      ...(heardAs ? [row(heardAs, null)] : []),
      ...(askedIn && !isTold ? [row(mostTelling, askedIn)] : []),
    ];
  });
  await insertNotifications(tx, rows);
}

function listensFor({ kind, settings, events }: StoredChannel, event: ChannelEvent): boolean {
  return events.includes(event) && (!isChat(kind) || settings.chatId !== undefined);
}

import { setTimeout as delay } from 'node:timers/promises';
import { loadPolledChannels, pollTelegram } from '../operations/chat/telegram';
import { sendDue } from '../operations/notifications/send';
import { whileLeading } from '../store/leader';
import { deleteOldNotifications, selectDueChannelIds } from '../store/notifications';
import type { WorkerContext } from '../activities/context';
import type { Duties } from './repeat';

/** Someone in a chat may be waiting for an answer. */
const LOOK_EVERY_MS = 400;
const PRUNE_EVERY_MS = 3_600_000;

export function channelDuties(context: WorkerContext, signal: AbortSignal): Duties {
  const { db } = context;
  const pause = (milliseconds: number): Promise<void> =>
    delay(milliseconds, undefined, { signal }).catch(() => undefined);
  const send = perChannel(context, (id) => sendDue(context, id, signal));
  return {
    async notifications() {
      for (; !signal.aborted; await pause(LOOK_EVERY_MS)) (await selectDueChannelIds(db)).forEach(send);
    },
    telegram: telegramPollers(context, signal),
    async oldNotifications() {
      await deleteOldNotifications(db);
      await pause(PRUNE_EVERY_MS);
    },
  };
}

/** Keeps one poller for each channel as it now is, on one of the workers: Telegram allows no second. */
function telegramPollers(context: WorkerContext, stopped: AbortSignal): () => Promise<void> {
  const pollers = new Map<string, { revision: number; stop: AbortController }>();
  return async () => {
    const channels = await loadPolledChannels(context);
    for (const [id, { revision, stop }] of pollers) {
      if (!channels.some((channel) => channel.id === id && channel.revision === revision)) stop.abort();
    }
    for (const channel of channels.filter(({ id }) => !pollers.has(id))) {
      const { id, revision } = channel;
      const stop = new AbortController();
      pollers.set(id, { revision, stop });
      void whileLeading(
        context.settings.databaseUrl ?? '',
        `telegram:${id}`,
        AbortSignal.any([stopped, stop.signal]),
        (signal) => pollTelegram(context, channel, signal),
      )
        .catch((err: unknown) => context.log.warn({ err, channelId: id }, 'Telegram will be polled again'))
        .finally(() => pollers.delete(id));
    }
  };
}

/** Begins a channel's work unless it is under way, and does not wait for it: a slow channel holds up no other. */
function perChannel(
  { log }: WorkerContext,
  work: (channelId: string) => Promise<void>,
): (channelId: string) => void {
  const busy = new Set<string>();
  return (channelId) => {
    if (busy.has(channelId)) return;
    busy.add(channelId);
    void work(channelId)
      .catch((err: unknown) => log.warn({ err, channelId }, 'The channel will be tried again'))
      .finally(() => busy.delete(channelId));
  };
}

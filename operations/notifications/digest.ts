// A digest is an ordinary notification, which is queued when its time has come and written when it is sent.
import { nextDigestAfter, todayFor } from '../../domain/channel/digest';
import { digestMessage, type OtherNews } from '../../domain/channel/digest-message';
import { hasDestination } from '../../domain/channel/channel';
import { NEWS_MS, rowsOf, type Today } from '../../domain/today/today';
import { loadEnabledChannels, type StoredChannel } from '../../store/channels';
import type { Db } from '../../store/database';
import {
  beginHeld,
  countHeld,
  type HeldNews,
  lockDueDigest,
  selectDigests,
  selectDueDigests,
  setDigestDue,
  settleHeld,
} from '../../store/digests';
import { insertNotifications } from '../../store/notifications';
import type { Services } from '../services';
import { readToday } from '../today/read';
import type { Content } from './compose';

export async function queueDueDigests({ db }: Services): Promise<void> {
  const now = new Date();
  for (const id of await selectDueDigests(db, now)) await db.$transaction((tx) => queueDigest(tx, id, now));
}

/** However many times were missed, there is one digest. One that was turned off is due once more, for what it held. */
async function queueDigest(tx: Db, channelId: string, now: Date): Promise<void> {
  const due = await lockDueDigest(tx, channelId, now);
  const [channel] = await loadEnabledChannels(tx, { id: channelId });
  if (!due || !channel) return;

  const { digest, dueAt } = due;
  await setDigestDue(tx, channelId, digest && new Date(nextDigestAfter(digest, now.getTime())));
  if (!hasDestination(channel) || (!digest && (await countHeld(tx, channelId)) === 0)) return;
  const key = `digest:${dueAt.toISOString()}`;
  await insertNotifications(tx, [{ channelId, key, subject: { event: 'digest' } }]);
}

/** Undefined on an empty morning, and for a digest that the next one has overtaken. */
export async function composeDigest(
  { db, settings }: Services,
  channel: StoredChannel,
  id: string,
): Promise<Content | undefined> {
  const digests = await selectDigests(db, channel.id);
  if (digests[0]?.id !== id) return undefined;

  const held = await beginHeld(db, channel.id);
  const lastSent = digests.find(({ status }) => status === 'sent');
  const since = lastSent?.createdAt ?? new Date(Date.now() - NEWS_MS);
  const span = { projectIds: channel.projectIds, endedSince: since, failedSince: since };
  const today = todayFor(channel.events, await readToday(db, channel, span));
  const others = otherNews(held, today);
  const message = digestMessage(channel.kind, today, others, settings.publicUrl);
  if (!message) await settleHeld(db, channel.id);
  return message && { message, data: { today, others, url: `${settings.publicUrl}/today` } };
}

function otherNews(held: HeldNews[], today: Today): OtherNews[] {
  const shown = new Set(rowsOf(today).map(({ id }) => id.split(':')[0]));
  const others = new Map<string, OtherNews>();
  for (const each of held) {
    const news = newsOf(each, shown.has(each.run?.pieceId));
    if (!news) continue;
    const key = `${news.headline}:${news.title}`;
    others.set(key, { ...news, count: (others.get(key)?.count ?? 0) + 1 });
  }
  return [...others.values()];
}

function newsOf({ subject, run }: HeldNews, hasRow: boolean): Omit<OtherNews, 'count'> | undefined {
  const { event } = subject;
  if (event === 'trigger_paused') {
    return { event, headline: 'Trigger paused', title: subject.trigger.name, reason: subject.reason };
  }
  if (!run) return undefined;
  const { title, status, reason } = run;
  if (event === 'budget_reached') return { event, headline: 'Budget reached', title, reason };
  // An approval or a question that still waits has a row.
  const isEnd = event === 'run_failed' || event === 'run_finished';
  return isEnd && !hasRow ? { event, headline: `Run ${status}`, title, reason } : undefined;
}

// How often Runtree looks at a pull request. The longer nothing has happened to it, the less often.
import type { FollowedPullRequest } from './followed';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** A base is checked once it has stood still for this long, or has kept moving for the longer time. */
const SETTLE_MS = 10 * SECOND;
const MAX_SETTLE_MS = 10 * MINUTE;

/** After this, only a webhook tells of a reopening. */
const FOLLOW_CLOSED_MS = 30 * DAY;

/** One before each further check, while they end in errors on one base. */
const PAUSES_AFTER_ERRORS = [10 * MINUTE, HOUR, 6 * HOUR];

export const CHECKS_PER_PROJECT = 2;

/** What one routine call to the forge costs a project. It comes to 1,800 calls an hour at most. */
export const PAUSE_PER_READ_MS = 2 * SECOND;

/** A check asks the forge first. It may do so ahead of its turn, by this much. */
export const MAX_READS_AHEAD_MS = 20 * SECOND;

/** Comes before every pull request that is only due, and does not wait for the project's turn. */
export const AT_ONCE = new Date(0);

export function nextRead(
  { state, publishedAt, closedAt }: Pick<FollowedPullRequest, 'state' | 'publishedAt' | 'closedAt'>,
  now: number,
): Date | null {
  if (state === 'open') return new Date(now + within(age(publishedAt, now) / 60, 3 * SECOND, 30 * MINUTE));
  const closedFor = closedAt ? age(closedAt, now) : 0;
  if (state === 'merged' || closedFor > FOLLOW_CLOSED_MS) return null;
  return new Date(now + within(closedFor / 10, 3 * SECOND, DAY));
}

/** The pause between two listings of a project's branches, which use git and none of the forge's rate limit. */
export function pauseBetweenListings(lastPublishedAt: Date, now: number): number {
  return within(age(lastPublishedAt, now) / 2000, 2 * SECOND, 5 * MINUTE);
}

/** For a pull request whose base or head has just moved. */
export function afterMove(
  {
    behindSince,
    checkedAt,
    publishedAt,
  }: Pick<FollowedPullRequest, 'behindSince' | 'checkedAt' | 'publishedAt'>,
  now: number,
): { behindSince: Date; checkDueAt: Date } {
  const since = behindSince ?? new Date(now);
  const settled = Math.min(now + SETTLE_MS, since.getTime() + MAX_SETTLE_MS);
  const rested = checkedAt ? checkedAt.getTime() + within(age(publishedAt, now) / 20, 0, 6 * HOUR) : 0;
  return { behindSince: since, checkDueAt: new Date(Math.max(settled, rested)) };
}

/** For a pull request whose check has ended in an error, as the last of `tries`. Undefined once they are used up. */
export function afterError(tries: number, now: number): { behindSince: Date; checkDueAt: Date } | undefined {
  const pause = PAUSES_AFTER_ERRORS[tries - 1];
  return pause === undefined ? undefined : { behindSince: new Date(now), checkDueAt: new Date(now + pause) };
}

export function pauseAfterFaults(count: number): number {
  return Math.min(2 ** count * SECOND, 10 * MINUTE);
}

function age(since: Date, now: number): number {
  return now - since.getTime();
}

function within(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

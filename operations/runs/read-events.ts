import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Scope } from '../../domain/common/shapes';
import type { EventQuery, RunEvent, Verbosity } from '../../domain/run/event';
import type { Page } from '../../domain/common/page';
import { isFinal, type RunStatus } from '../../domain/run/status';
import type { Db } from '../../store/database';
import { readLogState, selectEvents } from '../../store/events';
import type { Services } from '../services';

const FOLLOW_PAGE = 2000;
/** Covers notifications that were lost while the listening connection was down. */
const POLL_MS = 2000;

export async function listEvents(
  { db }: Services,
  scope: Scope,
  runId: string,
  query: EventQuery,
): Promise<Page<RunEvent>> {
  await readLogState(db, scope, runId);
  const { items, more } = await selectEvents(db, runId, { ...query, after: query.cursor ?? query.after });
  return { items, nextCursor: more ? String(items.at(-1)?.seq) : null };
}

/** The next events, which are none while the run is quiet, or the status that ends the log. */
export type LogUpdate = { events: RunEvent[] } | { end: RunStatus };

interface Place {
  after: number;
  verbosity: Verbosity;
}

interface Reading {
  status: RunStatus;
  items: RunEvent[];
  more: boolean;
  /** The next reading's `after`. */
  through: number;
}

export async function* followEvents(
  { db, runChanges }: Services,
  scope: Scope,
  runId: string,
  { after, verbosity }: Place,
): AsyncGenerator<LogUpdate> {
  let wake = (): void => undefined;
  const unsubscribe = runChanges.subscribe(runId, () => wake());
  try {
    for (;;) {
      // Armed before reading, so that a change during the read is not missed.
      const changed = new Promise<void>((resolve) => (wake = resolve));
      const { status, items, more, through } = await readTogether(db, scope, runId, { after, verbosity });
      after = through;
      yield { events: items };

      if (more) continue;
      if (isFinal(status)) {
        yield { end: status };
        return;
      }
      const poll = setTimeout(wake, POLL_MS);
      await changed;
      clearTimeout(poll);
    }
  } finally {
    unsubscribe();
  }
}

const upcoming = new Map<string, Promise<Reading>>();

/** One change wakes all of a run's followers. They share a read that has yet to begin, so none gets an old answer. */
function readTogether(db: Db, scope: Scope, runId: string, place: Place): Promise<Reading> {
  const key = [scope.workspaceId, runId, place.after, place.verbosity].join();
  const reading =
    upcoming.get(key) ??
    nextTurn().then(() => {
      upcoming.delete(key);
      return readOn(db, scope, runId, place);
    });
  upcoming.set(key, reading);
  return reading;
}

async function readOn(db: Db, scope: Scope, runId: string, { after, verbosity }: Place): Promise<Reading> {
  // The status comes first: if it is final, the events read after it are all there will be.
  const { status, lastSeq } = await readLogState(db, scope, runId);
  const { items, more } =
    lastSeq > after
      ? await selectEvents(db, runId, { after, verbosity, limit: FOLLOW_PAGE })
      : { items: [], more: false };
  return { status, items, more, through: Math.max(after, items.at(-1)?.seq ?? 0, more ? 0 : lastSeq) };
}

/** The whole log so far as plain text, a page at a time. */
export async function* readLogText({ db }: Services, scope: Scope, runId: string): AsyncGenerator<string> {
  await readLogState(db, scope, runId);
  for (let after = 0, more = true; more;) {
    const page = await selectEvents(db, runId, { after, verbosity: 'debug', limit: FOLLOW_PAGE });
    yield page.items.map(({ at, type, text }) => `${at} ${type.padEnd(11)} ${text}\n`).join('');
    after = page.items.at(-1)?.seq ?? after;
    more = page.more;
  }
}

import type { Scope } from '../domain/common';
import type { EventQuery, RunEvent, Verbosity } from '../domain/event';
import type { Page } from '../domain/page';
import { isFinal, type RunStatus } from '../domain/status';
import { readLogState, selectEvents } from '../store/events';
import type { Services } from './services';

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

export async function* followEvents(
  { db, runChanges }: Services,
  scope: Scope,
  runId: string,
  { after, verbosity }: { after: number; verbosity: Verbosity },
): AsyncGenerator<LogUpdate> {
  let wake = (): void => undefined;
  const unsubscribe = runChanges.subscribe(runId, () => wake());
  try {
    for (;;) {
      // Armed before reading, so that a change during the read is not missed.
      const changed = new Promise<void>((resolve) => (wake = resolve));
      // The status comes first: if it is final, the events read after it are all there will be.
      const { status, lastSeq } = await readLogState(db, scope, runId);
      const { items, more } =
        lastSeq > after
          ? await selectEvents(db, runId, { after, verbosity, limit: FOLLOW_PAGE })
          : { items: [], more: false };
      after = Math.max(after, items.at(-1)?.seq ?? 0, more ? 0 : lastSeq);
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

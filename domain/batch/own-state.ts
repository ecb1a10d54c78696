// What an item's own rows say of it, before the items that it needs are weighed.
import { shorten } from '../common/text';
import type { ItemState } from './batch';
import { deliveryByVisit, fateOf } from './deliveries';
import { named } from './named';
import {
  approvalsOf,
  type BatchRows,
  endedAt,
  isMending,
  isOpen,
  isVisit,
  type ItemRow,
  type LandingRow,
  landingsOf,
  type Row,
  rowsOfItem,
  type Visit,
} from './rows';

export interface OwnState {
  state: ItemState;
  reason?: string;
  leftOutBy?: string | null;
  /** Where that came after its last visit. */
  leftOutAt?: number | null;
  landing?: LandingRow;
  /** Its latest. */
  visit?: Visit;
}

const MAX_QUOTED = 500;

export function ownStates(rows: BatchRows): (key: string) => OwnState {
  const delivered = deliveryByVisit(rows);
  const refused = refusalByVisit(rows);
  return (key) => {
    const all = rowsOfItem(rows, key);
    const visit = all.findLast(isVisit);
    if (!visit) return afterChoice(all.at(-1)) ?? { state: 'waiting' };
    const own = afterVisit(visit, all.at(-1) ?? visit, delivered.get(visit.id), refused.get(visit.id));
    return { ...withEarlierWork(own, all.flatMap(({ id }) => delivered.get(id) ?? []).at(-1)), visit };
  };
}

/** A revision that is lost leaves the pull request as it was. */
function withEarlierWork(own: OwnState, landing?: LandingRow): OwnState {
  const isLost = own.state === 'failed' || own.state === 'left_out';
  if (!isLost || !landing || fateOf(landing) === 'closed') return own;
  const where = fateOf(landing) === 'merged' ? 'has landed' : 'is still in its pull request';
  return { ...own, landing, reason: `${own.reason ?? ''} What it had published before ${where}.` };
}

function afterVisit(visit: Visit, last: ItemRow, landing?: LandingRow, refusal?: Row): OwnState {
  if (landing && fateOf(landing) === 'merged') {
    return { state: 'landed', landing, reason: landing.failure?.message };
  }
  const unready = afterChoice(last) ?? unlessProven(visit);
  if (unready) return unready;

  if (refusal && refusal.position > Math.max(last.position, landing?.position ?? 0)) {
    const cause =
      refusal.failure?.message ?? `${refusal.decidedBy ?? 'Somebody'} rejected it. Its work is kept.`;
    return { state: 'left_out', reason: cause, leftOutBy: refusal.decidedBy, leftOutAt: endedAt(refusal) };
  }
  if (!landing) return { state: 'ready' };
  if (fateOf(landing) === 'open') return { state: 'published', landing };
  if (last.position > landing.position) return { state: 'ready' };
  return { state: 'left_out', reason: 'Its pull request was closed without being merged.', landing };
}

function afterChoice(last: ItemRow | undefined): OwnState | undefined {
  if (!last || isVisit(last)) return undefined;
  if (last.outcome === 'retry') return { state: 'waiting' };
  const cause = last.comment ?? `${last.decidedBy ?? 'Somebody'} cancelled it`;
  const reason = last.failure?.message ?? `${cause}. Retry it to start over.`;
  // With a comment, a successor only records what had been so before it.
  const leftOutAt = last.kind === 'human' && last.comment ? null : endedAt(last);
  return { state: 'left_out', reason, leftOutBy: last.decidedBy, leftOutAt };
}

function unlessProven(visit: Visit): OwnState | undefined {
  const { status, outcome, failure, question, cause } = visit;
  if (isOpen(visit)) {
    if (question !== null) return { state: 'asking', reason: shorten(question, MAX_QUOTED) };
    return { state: 'working', reason: whySentBack(visit) };
  }
  if (failure && isMending(visit)) {
    const trouble = cause === 'clash' ? 'clashes with' : 'fails on top of';
    const reason = `It ${trouble} what comes before it, and could not be mended. ${failure.message}`;
    return { state: 'left_out', reason };
  }
  if (failure) return { state: 'failed', reason: failure.message };
  if (status === 'cancelled') {
    return { state: 'left_out', reason: 'It was cancelled. Retry it to start over.' };
  }
  return outcome === 'unchanged' ? { state: 'unchanged', reason: 'Its agent changed nothing.' } : undefined;
}

function whySentBack({ cause, conflicts }: Visit): string | undefined {
  const files = conflicts?.length ? `, in ${named(conflicts)}` : '';
  const reasons = {
    clash: `Sent back, since it clashes with what comes before it${files}.`,
    together: 'Sent back, since it fails on top of what comes before it.',
    message: 'Sent back with a message.',
    review: 'Sent back by a review of the pull request.',
    checks: "Sent back, since the forge's CI has failed.",
  };
  return cause ? reasons[cause] : undefined;
}

/** The approval that rejected a visit's work, or the landing whose pull request was closed while it waited. */
function refusalByVisit(rows: BatchRows): Map<string, Row> {
  const refusals = [
    ...approvalsOf(rows).flatMap((row) => (row.outcome === 'reject' ? { row, ...row.decided } : [])),
    ...landingsOf(rows).flatMap((row) => (row.failure?.code === 'rejected' ? { row, items: row.items } : [])),
  ];
  return new Map(refusals.flatMap(({ row, items = [] }) => items.map(({ runId }) => [runId, row] as const)));
}

// A batch as people see it.
import { pick } from '../common/pick';
import type { Batch, BatchItem } from './batch';
import { sum } from '../common/sum';
import { stillOffered } from './frozen';
import { approvalsOf, basesOf, type BatchRows, isOpen, landingsOf, rowsOfItem } from './rows';
import { isReady, type Standing, standingsOf } from './standings';

/** Findings are in the visits' outputs, which are too large to read with the rows. */
export type ItemStanding = Omit<BatchItem, 'findings' | 'changes'>;

export function viewOf(rows: BatchRows): Omit<Batch, 'items'> & { items: ItemStanding[] } {
  const items = standingsOf(rows);
  const approval = approvalsOf(rows).at(-1);
  const waiting = approval && isOpen(approval) ? approval : undefined;
  const offered = new Set<Standing>(waiting?.offer ? stillOffered(items, waiting.offer) : []);
  const landing = landingsOf(rows).at(-1);
  const latest = waiting ?? (landing && landing.position > (approval?.position ?? 0) ? landing : approval);
  const approved = new Set(
    approval?.outcome === 'approve' ? approval.decided?.items.map(({ runId }) => runId) : [],
  );
  const isOnItsWay = (item: Standing): boolean => isReady(item) && approved.has(item.visit.id);
  const base = basesOf(rows).at(-1);

  return {
    base: waiting?.originCommit ?? base?.originCommit ?? rows.originCommit,
    commit: latest?.commit ?? null,
    approvalId: waiting?.ownId ?? null,
    unverified:
      (latest === landing ? landing?.waived : approval?.offer?.unverified) ?? base?.unverified ?? [],
    items: items.map((item) => ({
      ...pick(item, 'key', 'title', 'state', 'needs', 'issue'),
      reason: item.reason ?? (isOnItsWay(item) ? 'It has been approved, and is on its way.' : null),
      runId: item.visit?.ownId ?? null,
      commit: item.visit?.commit ?? null,
      costUsd: sum([...new Map(rowsOfItem(rows, item.key).map(({ id, costUsd }) => [id, costUsd])).values()]),
      landingId: item.landing?.ownId ?? null,
      pullRequest: item.landing?.pullRequest ?? null,
      leftOutBy: item.leftOutBy ?? null,
      isOffered: offered.has(item),
    })),
  };
}

/** By key, for the items that were left out later than their last visit ended. */
export function leftOutTimes(rows: BatchRows): Map<string, string> {
  return new Map(
    standingsOf(rows).flatMap(({ key, leftOutAt }) =>
      leftOutAt ? [[key, new Date(leftOutAt).toISOString()] as const] : [],
    ),
  );
}

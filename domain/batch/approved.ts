// Which items may land without a further question. An approval belongs to each item's exact patch, on whatever base.
import { openDeliveries, pullRequestFinder, requestToRenew } from './deliveries';
import { readyAmong } from './frozen';
import { named } from './named';
import type { ItemPatch } from './offer';
import { approvalsOf, type BatchRows, type Row } from './rows';
import type { Moment } from './situation';
import type { Finished } from './standings';
import type { Verified } from './together';

export interface Approved {
  items: Finished[];
  /** The approval, or the request to push a pull request again. */
  by: Row;
  /** Whether the person left some of the offered items out. */
  isSubset: boolean;
  waived: string[];
}

export function nextApproved(moment: Moment): Approved | undefined {
  return toRenew(moment) ?? lastApproved(moment);
}

function toRenew({ rows, items }: Moment): Approved | undefined {
  const asked = approvalsOf(rows).at(-1)?.position ?? 0;
  for (const landing of openDeliveries(rows)) {
    const by = requestToRenew(rows, landing);
    const ready = by && by.position > asked ? readyAmong(items, landing.items) : [];
    if (by && ready.length > 0) return { items: ready, by, isSubset: false, waived: [] };
  }
  return undefined;
}

/** Items of different pull requests land one pull request at a time. */
function lastApproved({ rows, items }: Moment): Approved | undefined {
  const by = approvalsOf(rows).at(-1);
  if (by?.outcome !== 'approve' || !by.decided || !by.offer) return undefined;
  const ready = readyAmong(items, by.decided.items);
  const pullRequestOf = pullRequestFinder(rows);
  const first = ready.map(({ key }) => pullRequestOf(key)).find(Boolean);
  const next = ready.filter(({ key }) => pullRequestOf(key) === first);
  const isSubset = by.decided.items.length < by.offer.items.length + by.offer.published.length;
  return next.length > 0 ? { items: next, by, isSubset, waived: by.decided.waived } : undefined;
}

/** Why the person has to be asked again, if they have. */
export function whatWasNotApproved(
  rows: BatchRows,
  { waived }: Approved,
  { entries, verification }: Verified,
): string | undefined {
  const approvals = approvalByVisit(rows);
  const changed = entries.filter(
    ({ runId, fingerprint }) => fingerprint !== null && fingerprint !== approvals.get(runId)?.fingerprint,
  );
  if (changed.length > 0) {
    return `Put together again, these are no longer the patches that were approved: ${named(changed.map(({ key }) => key))}.`;
  }
  const red = rows.land === 'merge' ? verification.unverified.filter((name) => !waived.includes(name)) : [];
  return red.length > 0
    ? `These are red on the base and with the approved items, and were not waived: ${named(red)}.`
    : undefined;
}

/** The latest approval of each visit's patch. */
export function approvalByVisit(rows: BatchRows): Map<string, ItemPatch & { approvalId: string }> {
  const patches = approvalsOf(rows).flatMap(({ id, outcome, decided }) =>
    outcome === 'approve' && decided ? decided.items.map((patch) => ({ ...patch, approvalId: id })) : [],
  );
  return new Map(patches.map((patch) => [patch.runId, patch]));
}

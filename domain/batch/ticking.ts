// A batch's offer as a person picks from it.
import { counted } from '../common/text';
import { describeLine } from '../receipt/wording';
import type { Run } from '../run/run';
import type { RunSpec, SourceSpec } from '../run/spec';
import { blockedBy, withNeeds } from '../workflow/needs';
import type { BatchItem, BatchSettings } from './batch';
import type { ItemPatch, Offer } from './offer';

/** Where the items go, as a batch's spec says it. */
export type Destination = Pick<BatchSettings, 'land'> & Pick<SourceSpec, 'ref' | 'baseBranch'>;

export type BatchApproval<Each extends Run = Run> = Each & {
  spec: Extract<RunSpec, { type: 'human' }> & { offer: Offer };
};

export function isBatchApproval<Each extends Run>(run: Each): run is BatchApproval<Each> {
  return run.spec.type === 'human' && run.spec.offer !== undefined;
}

/** Ticking an item ticks all that it needs, and unticking one unticks all that need it. */
export function toggled({ items }: Offer, unticked: ReadonlySet<string>, key: string): Set<string> {
  if (!unticked.has(key)) return new Set([...unticked, key, ...blockedBy(items, [key]).keys()]);
  const ticked = withNeeds(items, [key]);
  return new Set([...unticked].filter((each) => !ticked.has(each)));
}

export function waiversFor({ needsWaiver, unverified }: Offer): string[] {
  return needsWaiver ? unverified : [];
}

export function warningsOf({ findings }: BatchItem): string[] {
  return findings.filter(({ level }) => level === 'warning').map(describeLine);
}

/** For an item that has passed its proof. The doubts are in its findings. */
export function describeVerdict({ state, findings }: BatchItem): string | undefined {
  const isFinished = state === 'ready' || state === 'published' || state === 'landed';
  if (!isFinished || findings.some(({ key }) => key === 'unverified')) return undefined;
  const isProven = findings.length > 0 && findings.every(({ level }) => level === 'good');
  return isProven ? '✓ Proven by its tests' : '✓ Passed';
}

export function describeUnverified({ unverified }: Offer): string {
  const they = unverified.length > 1 ? 'They fail' : 'It fails';
  return `Not verified: ${unverified.join(', ')}. ${they} on the base branch, and with these items too.`;
}

/** What approving does. A subset has not been verified by itself yet. */
export function describeApproving(
  { land, ref, baseBranch }: Destination,
  picked: number,
  offered: number,
): string {
  const isSubset = picked < offered;
  const items = isSubset ? `${picked} of ${offered} items` : counted(picked, 'item');
  if (land === 'merge') {
    return `${isSubset ? 'Verify and land' : 'Land'} ${items} on ${ref ?? baseBranch ?? 'the base branch'}`;
  }
  return `${isSubset ? 'Verify and open' : 'Open'} a pull request with ${items}`;
}

/** How a later offer differs from the one that a person has looked at. */
export function changesSince(seen: BatchApproval, now: BatchApproval): string[] {
  // A fingerprint leaves out where the lines are, so new work with the same lines counts too.
  const patchOf = ({ runId, fingerprint }: ItemPatch): string => `${runId} ${fingerprint ?? ''}`;
  const before = new Map(seen.spec.offer.items.map((item) => [item.key, patchOf(item)]));
  const after = new Set(now.spec.offer.items.map(({ key }) => key));
  return [
    ...(seen.originCommit === now.originCommit ? [] : ['The base branch has moved']),
    ...now.spec.offer.items
      .filter((item) => before.get(item.key) !== patchOf(item))
      .map(({ key, title }) => `${before.has(key) ? 'Changed' : 'New'}: ${title}`),
    ...seen.spec.offer.items.filter(({ key }) => !after.has(key)).map(({ title }) => `Gone: ${title}`),
  ];
}

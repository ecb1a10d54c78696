// What was checked is what ships. A landing makes sure of that by itself, whatever the planner thought.
import { proofOf } from '../proof/findings';
import type { Run } from '../run/run';
import type { StoredRun } from '../run/stored';
import { Combination, type Patch } from '../workflow/combination';
import type { Decided } from './offer';

export interface Grounds {
  combination: Pick<Run, 'baseCommit' | 'output'> & { patches: Pick<Patch, 'key' | 'needs'>[] };
  verification: Pick<Run, 'spec' | 'status' | 'output'>;
  /** Whether the verification saw the very files of the landing's commit. */
  isSameTree: boolean;
  approvals: Decided[];
}

type Landing = Pick<StoredRun<'landing'>, 'spec' | 'originCommit' | 'commit'>;

export function whyNotToLand(landing: Landing, grounds: Grounds): string | undefined {
  const { spec, originCommit, commit } = landing;
  const { combination, verification, isSameTree, approvals } = grounds;
  const made = Combination.safeParse(combination.output).data;
  if (!made || combination.baseCommit !== originCommit) return 'its items were not put together on its base';

  const commits = made.commits.slice(0, made.commits.findIndex((each) => each.commit === commit) + 1);
  const listed = spec.items.filter(({ key }) => !made.empty.includes(key));
  const isListed =
    commits.length === listed.length && commits.every(({ key }, at) => key === listed[at]?.key);
  if (!isListed || (commits.at(-1)?.commit ?? originCommit) !== commit) {
    return 'it holds other items than it lists';
  }
  // The base has all of it already, so nothing is pushed.
  if (commit === originCommit) return undefined;

  const proof = proofOf(verification);
  if (!proof || verification.status !== 'succeeded' || !isSameTree) return 'it has not been verified';
  const mustBeWaived = spec.land === 'merge' ? (proof.unverified ?? []) : [];
  const unwaived = mustBeWaived.find((name) => !approvals.some(({ waived }) => waived.includes(name)));
  if (unwaived) return `${unwaived} is unverified, and nobody has waived it`;

  const unapproved = firstUnapproved(commits, combination.patches, approvals);
  return unapproved && `nobody has approved ${unapproved} as it is now`;
}

/** An approval is for an item's exact patch, on top of the exact patches that it needs. */
function firstUnapproved(
  commits: Combination['commits'],
  patches: Grounds['combination']['patches'],
  approvals: Decided[],
): string | undefined {
  const present = new Map(commits.map(({ key, fingerprint }) => [key, fingerprint]));
  const needs = new Map(patches.map((patch) => [patch.key, patch.needs.filter((key) => present.has(key))]));
  const ticked = approvals.map(
    ({ items }) => new Map(items.map(({ key, fingerprint }) => [key, fingerprint])),
  );
  const isApproved = (key: string): boolean =>
    ticked.some((seen) => {
      const seenNeeds = needs.get(key)?.filter((need) => seen.has(need)) ?? [];
      return [key, ...seenNeeds].every((each) => seen.get(each) === present.get(each));
    });
  return [...present.keys()].find((key) => !isApproved(key));
}

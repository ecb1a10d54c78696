// Rule 3: finished items are put together and verified, and the one that breaks them is found and sent back.
import { blame } from './blame';
import type { Combined } from './combinations';
import { pullRequestFinder } from './deliveries';
import { describeClash, mendClash } from './mending';
import { type Move, WAIT } from './moves';
import type { ItemPatch } from './offer';
import type { VerificationRow } from './rows';
import type { Situation } from './situation';
import { type Finished, patchesWithNeeds } from './standings';
import { verdictsOn, verify } from './verifications';

/** Items that have passed together. One whose changes were there already has the commit before it. */
export interface Verified {
  combination: Combined;
  verification: VerificationRow;
  entries: (ItemPatch & { item: Finished; commit: string })[];
}

export type Trial = { verified: Verified } | { move: Move };

/** What has to be put together for those items to land: also what they need, and the rest of their open pull request. */
export function roundOf({ rows, items }: Situation, ready: Finished[]): Finished[] {
  const keys = ready.map(({ key }) => key);
  const pullRequests = new Set(keys.map(pullRequestFinder(rows)));
  const along = new Set([...pullRequests].flatMap((landing) => landing?.items.map(({ key }) => key) ?? []));
  const published = items.filter(
    ({ key, state, hasNeeds }) => state === 'published' && hasNeeds && along.has(key),
  );
  return patchesWithNeeds(items, [...keys, ...published.map(({ key }) => key)]);
}

/** Clashes are sent back last, so that they are put on commits which have passed. */
export function verifyAndMend(situation: Situation, combination: Combined, items: Finished[]): Trial {
  const move = blame(situation, combination) ?? mendClash(situation, combination, items);
  return move ? { move } : passed(situation, combination, items);
}

/** For a subset. Nobody is blamed, since the items are sound with those that were not ticked. */
export function verifyOnly(
  situation: Situation,
  combination: Combined,
  items: Finished[],
): Trial | { trouble: string } {
  const { clashes, commits } = combination.output;
  const clash = clashes.find(({ key }) => items.some((item) => item.key === key));
  if (clash) return { trouble: `Without the other items, ${describeClash(clash)}.` };

  const tip = commits.at(-1);
  const verdict = verdictsOn(situation, combination).get(combination.commit);
  if (tip && !verdict) return { move: verify(situation, combination, tip) };
  if (!verdict?.failure) return passed(situation, combination, items);
  return { trouble: `The approved items fail without the others. ${verdict.failure.message}` };
}

function passed(situation: Situation, combination: Combined, items: Finished[]): Trial {
  const { base } = situation;
  // Items that add nothing leave the base, which has its own verification.
  const verification = verdictsOn(situation, combination).get(combination.commit) ?? base;
  const commits = new Map(combination.output.commits.map((each) => [each.key, each]));
  const empty = new Set(combination.output.empty);
  let commit = base.originCommit;
  const entries = items
    .filter(({ key }) => commits.has(key) || empty.has(key))
    .map((item) => {
      const own = commits.get(item.key);
      commit = own?.commit ?? commit;
      return { item, key: item.key, runId: item.visit.id, commit, fingerprint: own?.fingerprint ?? null };
    });
  const hasNews = entries.some(({ item }) => item.state === 'ready');
  return hasNews ? { verified: { combination, verification, entries } } : { move: WAIT };
}

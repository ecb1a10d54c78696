// Rule 3: finished items are put together and verified, and the one that breaks them is found and sent back.
import { counted } from '../common/text';
import { hasPassed } from '../proof/result';
import { moveInBlame } from '../workflow/blame';
import { onBase } from './base';
import type { Combined } from './combinations';
import { pullRequestFinder } from './deliveries';
import { describeClash, mend, mendClash } from './mending';
import { type Move, WAIT } from './moves';
import { tryAgain } from './no-verdict';
import type { ItemPatch } from './offer';
import { isOpen, isOwn, type VerificationRow, verificationsOf } from './rows';
import type { Situation } from './situation';
import { type Finished, patchesWithNeeds } from './standings';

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
  const verdicts = verdictsOn(situation, combination);
  const step = moveInBlame(combination.output.commits, ({ commit }) => hasPassedIn(verdicts.get(commit)));
  if (step.type === 'verify') return { move: verify(situation, combination, step.prefix) };
  if (step.type === 'blame') {
    const { key, commit } = step.prefix;
    const why = `${key} fails on top of ${step.onto ? 'the items before it' : 'the base'}`;
    const verificationId = verdicts.get(commit)?.id;
    return { move: mend(situation, combination, { key, why, verificationId }) };
  }
  const move = mendClash(situation, combination, items);
  return move ? { move } : passed(situation, combination, verdicts.get(combination.commit), items);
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
  if (verdict?.failure)
    return { trouble: `The approved items fail without the others. ${verdict.failure.message}` };
  return passed(situation, combination, verdict, items);
}

/** By commit. A failure counts only for this combination, so that bad luck does not stick to a patch. */
function verdictsOn({ rows }: Situation, { position }: Combined): Map<string | null, VerificationRow> {
  const verdicts = verificationsOf(rows).filter(
    (row) => hasPassed(row) === true || (hasPassed(row) === false && row.position > position),
  );
  return new Map(verdicts.map((row) => [row.commit, row]));
}

function hasPassedIn(verdict: VerificationRow | undefined): boolean | undefined {
  return verdict && verdict.status === 'succeeded';
}

function verify(situation: Situation, combination: Combined, prefix: { key: string; commit: string }): Move {
  const { key, commit } = prefix;
  const tries = verificationsOf(situation.rows).filter((row) => row.commit === commit && isOwn(row));
  if (tries.some(isOpen)) return WAIT;
  const all = counted(combination.output.commits.length, 'item');
  const title = commit === combination.commit ? `Verify ${all} together` : `Verify the items up to ${key}`;
  const move: Move = { type: 'verify', title, combinationId: combination.id, commit, ...onBase(situation) };
  const fruitless = tries.filter(({ position }) => position > combination.position);
  return tryAgain('Verifying the items together', fruitless, situation.now, move);
}

/** Items that add nothing leave the base, which has its own verification. */
function passed(
  { base }: Situation,
  combination: Combined,
  verification: VerificationRow = base,
  items: Finished[],
): Trial {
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

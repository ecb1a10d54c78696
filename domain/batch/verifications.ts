// What the verifications say of a combination's commits, and the moves that ask for more.
import { counted } from '../common/text';
import { hasPassed } from '../proof/result';
import { onBase } from './base';
import type { Combined } from './combinations';
import { type Move, type MoveOf, WAIT } from './moves';
import { tryAgain } from './no-verdict';
import { isOpen, isOwn, type VerificationRow, verificationsOf } from './rows';
import type { Situation } from './situation';

export const VERIFYING = 'Verifying the items together';

/** An item's commit in a combination: that item, and all before it. */
export interface Prefix {
  key: string;
  commit: string;
}

/** By commit. A failure counts only for this combination, so that bad luck does not stick to a patch. */
export function verdictsOn({ rows }: Situation, { position }: Combined): Map<string | null, VerificationRow> {
  const verdicts = verificationsOf(rows).filter(
    (row) => hasPassed(row) === true || (hasPassed(row) === false && row.position > position),
  );
  return new Map(verdicts.map((row) => [row.commit, row]));
}

/** Those since the combination was made, and any that is still under way. */
export function triesOn({ rows }: Situation, { position }: Combined, commit: string): VerificationRow[] {
  return verificationsOf(rows).filter(
    (row) => row.commit === commit && isOwn(row) && (row.position > position || isOpen(row)),
  );
}

/** For a prefix that has no verdict. */
export function verify(situation: Situation, combination: Combined, prefix: Prefix): Move {
  const tries = triesOn(situation, combination, prefix.commit);
  if (tries.some(isOpen)) return WAIT;
  return tryAgain(VERIFYING, tries, situation.now, verification(situation, combination, prefix));
}

/** Without a prefix, of the base. */
export function verification(situation: Situation, combination: Combined, prefix?: Prefix): MoveOf<'verify'> {
  const commit = prefix?.commit ?? combination.originCommit;
  const all = `${counted(combination.output.commits.length, 'item')} together`;
  const what = !prefix ? 'the base' : commit === combination.commit ? all : `the items up to ${prefix.key}`;
  return {
    type: 'verify',
    title: `Verify ${what}`,
    combinationId: combination.id,
    commit,
    ...onBase(situation),
  };
}

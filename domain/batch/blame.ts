// Finds the item that makes a combination fail: the last of its shortest failing prefix.
import type { FailureCode } from '../run/failure';
import { moveInBlame } from '../workflow/blame';
import type { Combined } from './combinations';
import { mend } from './mending';
import { type Move, WAIT } from './moves';
import { stall } from './no-verdict';
import { isOpen, type VerificationRow } from './rows';
import type { Situation } from './situation';
import { type Prefix, triesOn, verdictsOn, verification, verify, VERIFYING } from './verifications';

/** These give no verdict. The machine may be the cause, or else the items, as when two of them break a lockfile. */
const DOUBTFUL: FailureCode[] = [
  'setup_failed',
  'timeout',
  'idle_timeout',
  'out_of_memory',
  'output_limit',
  'disk_limit',
];

/** The next move towards the culprit. Undefined once the combination has passed. */
export function blame(situation: Situation, combination: Combined): Move | undefined {
  const { commits } = combination.output;
  const tip = commits.at(-1);
  if (!tip) return undefined;
  const verdicts = verdictsOn(situation, combination);
  const isGivenUp = (prefix: Prefix): boolean => verify(situation, combination, prefix).type === 'stall';
  const isTipGivenUp = !verdicts.has(tip.commit) && isGivenUp(tip);

  const step = moveInBlame(commits, (prefix) => {
    const verdict = verdicts.get(prefix.commit);
    if (verdict) return verdict.status === 'succeeded';
    // Once the whole has run out of tries, one is enough for each step of the search.
    const isInDoubt = triesOn(situation, combination, prefix.commit).some(isDoubtful);
    return isInDoubt && (isTipGivenUp || isGivenUp(prefix)) ? false : undefined;
  });
  if (step.type === 'passed') return undefined;
  if (step.type === 'verify') return verify(situation, combination, step.prefix);

  const { prefix, onto } = step;
  const proof = verdicts.get(prefix.commit) ?? confirm(situation, combination, prefix, onto);
  if ('type' in proof) return proof;
  const why = `${prefix.key} fails on top of ${onto ? 'the items before it' : 'the base'}`;
  return mend(situation, combination, { key: prefix.key, why, verificationId: proof.id });
}

function isDoubtful({ failure }: VerificationRow): boolean {
  return failure !== null && DOUBTFUL.includes(failure.code);
}

/**
 * A prefix without a verdict is blamed only if the one before it really passes now, and it then fails once more.
 * An earlier pass says nothing about an outage that has begun since.
 */
function confirm(
  situation: Situation,
  combination: Combined,
  prefix: Prefix,
  onto?: Prefix,
): VerificationRow | Move {
  const move = { ...verification(situation, combination, onto), afresh: true as const };
  const control = triesOn(situation, combination, move.commit).findLast(({ afresh }) => afresh);
  if (!control) return move;
  if (isOpen(control)) return WAIT;
  if (control.status !== 'succeeded') return stall(VERIFYING, control);

  const repeat = triesOn(situation, combination, prefix.commit).find(
    ({ position }) => position > control.position,
  );
  if (!repeat) return verification(situation, combination, prefix);
  if (isOpen(repeat)) return WAIT;
  return isDoubtful(repeat) ? repeat : stall(VERIFYING, repeat);
}

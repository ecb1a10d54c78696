// Every step looks before it acts, so a landing can be repeated from any point.
import type { Services } from '../services';
import { landedAs, lookAtBase } from './look';
import { mergeWhenAllowed } from './merge';
import { proposeRound } from './pull-request';
import { fastForward, openInspected, pushBranch } from './push';
import { notLanded, type Round, type Step } from './round';

export async function takeStep(services: Services, round: Round): Promise<Step> {
  const { run, forge, isPushed, publication } = round;
  const merges = run.spec.land === 'merge';
  const seen = await lookAtBase(services, round);
  // A branch that is pushed gets its pull request, which is then kept current like any other.
  if (seen && (seen.outcome === 'landed' || merges || !isPushed)) return seen;

  const ended = isPushed ? undefined : await push(services, round);
  if (ended) return ended;
  if (!forge) return { outcome: 'published' };

  const number = publication.pullRequestNumber ?? (await proposeRound(services, round, forge));
  if (!merges) return { outcome: 'published' };
  const proposed = { ...round, isPushed: true, publication: { ...publication, pullRequestNumber: number } };
  return mergeWhenAllowed(services, proposed, forge, number);
}

/** Undefined if the round went to its own branch. */
async function push(services: Services, round: Round): Promise<Step | undefined> {
  await using source = await openInspected(services, round);
  if (await mayFastForward(round)) {
    const refusal = await fastForward(services, round, source);
    if (!refusal) return landedAs(round.run.commit);
    const seen = await lookAtBase(services, round);
    if (seen) return seen;
    if (!round.forge) {
      throw notLanded(refusal, 'Allow the push, or give the project a forge. Then approve the items again.');
    }
  }
  await pushBranch(services, round, source);
  return undefined;
}

/** A forge may let the token's account push past the branch's reviews and checks, which nobody has asked Runtree to do. */
async function mayFastForward({ run, forge, publication }: Round): Promise<boolean> {
  const { branch, base, origin } = publication;
  if (run.spec.land !== 'merge') return false;
  if (!forge) return true;
  if (await forge.isProtected(base)) return false;
  if ((await forge.findPullRequest(branch))?.state === 'open') return false;
  return (await forge.listRequiredChecks(base, origin, [])).length === 0;
}

// Merges a round's pull request once the forge's rules allow it.
import { storableJson } from '../../domain/common/json';
import type { Check } from '../../domain/forge/forge';
import { RunFault } from '../../domain/run/failure';
import type { RunEnd } from '../../domain/run/stored';
import { endOfFailedChecks, jobOf } from '../../domain/workflow/checks';
import type { Forge } from '../../integrations/forges/forge';
import { headOf } from '../../integrations/git/remote';
import { findPush } from '../../store/publications';
import { sendBackForChecks } from '../batches/failed-checks';
import { enforcePolicy } from '../policy/enforce';
import { postStatusNow } from '../publishing/status';
import { workspaceRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { lookAtBase } from './look';
import { noteState } from './pull-request';
import { pushedByAnother } from './push';
import { notLanded, type Round, type Step, stopIfCancelled } from './round';

export async function mergeWhenAllowed(
  services: Services,
  round: Round,
  forge: Forge,
  number: number,
): Promise<Step> {
  const { run, remote, publication, signal } = round;
  const { commit, branch, base } = publication;
  const pull = await forge.readPullRequest(number);
  const waitFor = (obstacle: string): Step => ({ obstacle: `${pull.url} is not merged yet. ${obstacle}` });
  if (pull.state === 'closed') {
    await noteState(services, run, pull);
    throw new RunFault(
      'rejected',
      `Somebody has closed ${pull.url}`,
      'Retry the items that should still land.',
    );
  }
  if (pull.base !== base) throw notLanded(`Somebody has changed the base of ${pull.url} to ${pull.base}`);
  if (pull.state === 'merged') {
    return (await lookAtBase(services, round)) ?? { obstacle: `${base} does not show the merge yet` };
  }
  if ((await headOf(remote, branch, signal)) !== commit) throw pushedByAnother(branch);
  if (pull.commit !== commit) return waitFor('The forge has not noticed the push');

  if (!(await findPush(services.db, run.id))?.postedVerdict) await postStatusNow(services, run);
  const { checks } = await forge.readChecks(commit);
  const failed = await newlyFailed(forge, round, checks);
  if (failed.length > 0) return { end: await redCi(services, round, failed) };
  const unmet = (await forge.listRequiredChecks(base, commit, checks)).filter(({ isMet }) => !isMet);
  if (unmet.length > 0) return waitFor(`These checks must pass: ${unmet.map(({ name }) => name).join(', ')}`);

  // The policy may have come since the push.
  await enforcePolicy(services, round, commit);
  // A forge merges onto whatever the base is by then.
  const before = await lookAtBase(services, round);
  if (before) return before;
  await stopIfCancelled(services, round);
  const obstacle = await forge.mergePullRequest(number, commit);
  return (await lookAtBase(services, round)) ?? waitFor(obstacle ?? `${base} does not show the merge`);
}

/** No item is to blame for a check that fails on the base too. If it is required, the round waits for it. */
async function newlyFailed(forge: Forge, { publication }: Round, checks: Check[]): Promise<Check[]> {
  const failedOf = (all: Check[]): Check[] => all.filter(({ state }) => state === 'failed');
  const failed = failedOf(checks);
  const before = failed.length > 0 ? failedOf((await forge.readChecks(publication.origin)).checks) : [];
  return failed.filter(({ name }) => !before.some((check) => jobOf(check.name) === jobOf(name)));
}

async function redCi(services: Services, { run }: Round, failed: Check[]): Promise<RunEnd> {
  const shown = storableJson(failed, await workspaceRedactor(services, run), () => '') as Check[];
  await sendBackForChecks(services, run, shown);
  return {
    ...endOfFailedChecks(shown, 'Send back the item that they concern, or run them again.'),
    message: null,
  };
}

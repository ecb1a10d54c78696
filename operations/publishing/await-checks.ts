import { failure, RunFault } from '../../domain/run/failure';
import { type CommitChecks, ForgeError } from '../../domain/forge/forge';
import { storableJson } from '../../domain/common/json';
import { sanitize } from '../../domain/run/event';
import type { Target } from '../../domain/publishing/publication';
import { failedWith } from '../../domain/run/status';
import {
  askAgain,
  describeChecks,
  type Expectations,
  judgeChecks,
  NOTHING_EXPECTED,
} from '../../domain/workflow/checks';
import type { StepEnd } from '../../domain/workflow/step';
import type { Forge } from '../../integrations/forges/forge';
import { appendNext, findLastEvent } from '../../store/events';
import { findPublished } from '../../store/publications';
import type { StoredRun } from '../../store/runs';
import { workspaceRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { forgeOf, type RootRun, rootOf } from '../work/repository';

/** Asks the forge once. Between two calls, the gate's log remembers what it said. */
export async function awaitChecks(
  services: Services,
  run: StoredRun,
  timeoutSeconds: number,
): Promise<StepEnd | { waitMs: number }> {
  const { db } = services;
  const commit = run.commit ?? '';
  const root = await rootOf(db, run);
  const forge = await forgeOf(services, root);
  if (!forge) throw new RunFault('forge_error', 'The project has no forge whose checks could be read');
  const published = await findPublished(db, run, run.projectId, { commit, pushed: true });
  if (commit !== run.originCommit && !published) {
    throw new RunFault('not_published', `The commit ${commit.slice(0, 8)} has not been pushed`);
  }

  const since = (moment: string | null): number => (moment ? Date.now() - Date.parse(moment) : 0);
  const time = { elapsedMs: since(run.startedAt), timeoutMs: timeoutSeconds * 1000 };
  try {
    const reported = await forge.readChecks(commit);
    const isDecidedByChecks = reported.state === 'failed' || reported.state === 'pending';
    const expected = isDecidedByChecks
      ? NOTHING_EXPECTED
      : await expectationsOf(forge, run, published ?? (await targetOf(forge, root)), reported);
    const redact = await workspaceRedactor(services, run);
    const seen = sanitize(
      { type: 'output', text: describeChecks(reported, expected), at: new Date().toISOString() },
      redact,
    );
    const before = await findLastEvent(db, run.id, 'output');
    if (before?.text !== seen.text) await appendNext(db, run.id, 'checks', seen);

    const steadyMs = before?.text === seen.text ? since(before.at) : 0;
    const shown = storableJson({ reported, expected }, redact, () => '') as {
      reported: CommitChecks;
      expected: Expectations;
    };
    return judgeChecks(shown.reported, { ...time, steadyMs }, shown.expected);
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    const later = error.passing ? askAgain(time, (error.retryAfterSeconds ?? 1) * 1000) : undefined;
    return later ?? failedWith(failure('forge_error', error.message));
  }
}

type Branches = Pick<Target, 'branch' | 'base'>;

/** For a commit that Runtree did not push: the one that the run began on. */
async function targetOf(forge: Forge, { spec }: RootRun): Promise<Branches> {
  const base = branchNamedBy(spec.baseBranch ?? (await forge.defaultBranch()));
  return { base, branch: spec.ref ? branchNamedBy(spec.ref) : base };
}

function branchNamedBy(ref: string): string {
  return ref.replace(/^(refs\/heads|origin)\//, '');
}

async function expectationsOf(
  forge: Forge,
  { commit, originCommit }: StoredRun,
  { branch, base }: Branches,
  { checks }: CommitChecks,
): Promise<Expectations> {
  const pull = branch === base ? null : await forge.findPullRequest(branch);
  const required = await forge.listRequiredChecks(
    pull?.state === 'open' ? pull.base : base,
    commit ?? '',
    checks,
  );
  const usual = originCommit && originCommit !== commit ? await forge.listCheckNames(originCommit) : [];
  if (branch !== base) return { required, usual };

  // Some required checks run only for pull requests, and never on a commit of the base branch itself.
  const unmet = required.flatMap(({ name, isMet }) => (isMet ? [] : name));
  return { required: unmet.length > 0 ? [] : required, usual: [...usual, ...unmet] };
}

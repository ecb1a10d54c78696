import { storableJson } from '../../../domain/common/json';
import { type CommitChecks, ForgeError } from '../../../domain/forge/forge';
import type { PublishTarget } from '../../../domain/publishing/publication';
import { type EventDraft, sanitize } from '../../../domain/run/event';
import { failure, RunFault } from '../../../domain/run/failure';
import type { Wait } from '../../../domain/run/orchestration';
import { failedWith } from '../../../domain/run/status';
import type { RunEnd, SourcedRun, StoredRun } from '../../../domain/run/stored';
import {
  askAgain,
  describeChecks,
  type Expectations,
  judgeChecks,
  NOTHING_EXPECTED,
} from '../../../domain/workflow/checks';
import { secondsOf } from '../../../domain/workflow/node-settings';
import { msSince } from '../../../domain/workflow/step';
import type { Forge } from '../../../integrations/forges/forge';
import type { Database } from '../../../store/database';
import { appendNext } from '../../../store/events';
import { findPublished } from '../../../store/publications';
import { recordSeen } from '../../../store/run-state';
import { workspaceRedactor } from '../../secrets/secrets';
import type { Services } from '../../services';
import { forgeOf, rootOf } from '../../work/repository';
import { type RunType, STEP } from './type';

const DEFAULT_TIMEOUT_SECONDS = 2 * 3600;

/** A gate that waits for the forge's CI on the published commit. */
export const checks: RunType<'checks'> = {
  ...STEP,

  enter(node, { evaluate }) {
    if (node.kind !== 'gate' || !node.checks) return undefined;
    const timeoutSeconds = secondsOf(evaluate, 'timeout', node.timeout) ?? DEFAULT_TIMEOUT_SECONDS;
    return { spec: { type: 'checks', title: node.name, timeoutSeconds } };
  },

  settle: (run) => (services) => askForge(services, run),
};

async function askForge(services: Services, run: StoredRun<'checks'>): Promise<RunEnd | Wait> {
  const { db } = services;
  const { commit, spec } = run;
  const root = await rootOf(db, run);
  const forge = await forgeOf(services, root);
  if (!forge) throw new RunFault('forge_error', 'The project has no forge whose checks could be read');
  const published = await findPublished(db, run, run.projectId, { commit, pushed: true });
  if (commit !== run.originCommit && !published) {
    throw new RunFault('not_published', `The commit ${commit.slice(0, 8)} has not been pushed`);
  }

  const time = { elapsedMs: msSince(run.startedAt), timeoutMs: spec.timeoutSeconds * 1000 };
  try {
    const reported = await forge.readChecks(commit);
    const isDecidedByChecks = reported.state === 'failed' || reported.state === 'pending';
    const expected = isDecidedByChecks
      ? NOTHING_EXPECTED
      : await expectationsOf(forge, run, published ?? (await targetOf(forge, root)), reported);
    const redact = await workspaceRedactor(services, run);
    const event = sanitize({ type: 'output', text: describeChecks(reported, expected) }, redact);
    const steadyMs = await remember(db, run, event);
    const shown = storableJson({ reported, expected }, redact, () => '') as {
      reported: CommitChecks;
      expected: Expectations;
    };
    return judgeChecks(shown.reported, { ...time, steadyMs }, shown.expected);
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    const later = error.isTemporary ? askAgain(time, (error.retryAfterSeconds ?? 1) * 1000) : undefined;
    return later ?? failedWith(failure('forge_error', error.message));
  }
}

/** Logs what the forge said if that is new. Returns for how long it has said the same. */
async function remember(db: Database, { id, lastSeen }: StoredRun, event: EventDraft): Promise<number> {
  if (lastSeen?.text === event.text) return msSince(lastSeen.since);
  await db.$transaction(async (tx) => {
    await recordSeen(tx, id, { text: event.text, since: new Date().toISOString() });
    await appendNext(tx, id, event);
  });
  return 0;
}

type Branches = Pick<PublishTarget, 'branch' | 'base'>;

/** For a commit that Runtree did not push: the one that the run began on. */
async function targetOf(forge: Forge, { spec }: SourcedRun): Promise<Branches> {
  const base = branchNamedBy(spec.baseBranch ?? (await forge.defaultBranch()));
  return { base, branch: spec.ref ? branchNamedBy(spec.ref) : base };
}

function branchNamedBy(ref: string): string {
  return ref.replace(/^(refs\/heads|origin)\//, '');
}

async function expectationsOf(
  forge: Forge,
  { commit, originCommit }: StoredRun<'checks'>,
  { branch, base }: Branches,
  reported: CommitChecks,
): Promise<Expectations> {
  const pull = branch === base ? null : await forge.findPullRequest(branch);
  const required = await forge.listRequiredChecks(
    pull?.state === 'open' ? pull.base : base,
    commit,
    reported.checks,
  );
  const usual = originCommit !== commit ? await forge.listCheckNames(originCommit) : [];
  if (branch !== base) return { required, usual };

  // Some required checks run only for pull requests, and never on a commit of the base branch itself.
  const unmet = required.flatMap(({ name, isMet }) => (isMet ? [] : name));
  return { required: unmet.length > 0 ? [] : required, usual: [...usual, ...unmet] };
}

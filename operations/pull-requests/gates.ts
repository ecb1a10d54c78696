// The gates of a base check. Each runs as it did on the work, on another commit.
import { pick } from '../../domain/common/pick';
import type { Project } from '../../domain/project/project';
import { proofOf } from '../../domain/proof/findings';
import type { FollowedPullRequest } from '../../domain/pull-request/followed';
import type { Place, Try } from '../../domain/pull-request/plan';
import { evidenceOf } from '../../domain/receipt/evidence';
import { ranCommands } from '../../domain/receipt/receipt';
import { secretsHandedTo } from '../../domain/run/derive-spec';
import { NO_CHANGES } from '../../domain/run/run';
import type { ProofSpec, SandboxSpec } from '../../domain/run/spec';
import { type NodeRun, ofType, type Started, type StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { findPush } from '../../store/publications';
import { loadJudges } from '../../store/receipts';
import { loadRun, loadRuns } from '../../store/runs';
import { createChild } from '../workflows/create-child';
import { lacksLaterGate } from './green';

export type MergedCheck = StoredRun<'base_check'> & Started & { commit: string };

const PLACE_NAMES: Record<Place, string> = {
  merged: '',
  base: ' on the base',
  earlierBase: ' on the earlier base',
};

/** Somebody else's commits are not run with secrets: the right to push to a branch is no right to read those. */
export async function findGatesToRun(
  db: Db,
  project: Project,
  { commit, head }: FollowedPullRequest,
  pusher: StoredRun,
): Promise<string[]> {
  const ids = await findBindingGates(db, pusher, commit);
  return head !== commit && (await getsSecrets(db, project, ids)) ? [] : ids;
}

/** The runs of the gates that a commit passed before its push. None if it has no green status that they could keep up. */
async function findBindingGates(db: Db, pusher: StoredRun, commit: string): Promise<string[]> {
  if (pusher.type === 'landing') return [pusher.spec.verificationId];
  const { id, rootRunId, position } = pusher;
  const judges = await loadJudges(db, rootRunId, commit);
  const isGreen =
    evidenceOf(commit, judges).verdict === 'verified' &&
    (await findPush(db, id))?.postedVerdict !== 'failed' &&
    !(await lacksLaterGate(db, pusher, rootRunId, commit));
  if (!isGreen) return [];
  const before = judges.filter(({ run }) => run.position < position);
  return evidenceOf(commit, before)
    .gates.filter(ranCommands)
    .map(({ runId }) => runId);
}

/** Whether one of these gates names a secret, or the repository's file may give it one. */
async function getsSecrets(db: Db, { allowedSecrets }: Project, gateRunIds: string[]): Promise<boolean> {
  const gates = await loadRuns(db, { id: { in: gateRunIds } });
  return gates.some((gate) => {
    const { spec } = ofType(gate, 'sandbox', 'proof');
    return (
      allowedSecrets.length > 0 || secretsHandedTo(spec.type === 'proof' ? spec.sandbox : spec).length > 0
    );
  });
}

/** The caller holds the tree's lock. */
export async function enterGate(
  tx: Db,
  check: MergedCheck,
  { gate, place }: { gate: number; place: Place },
  tries: NodeRun[],
): Promise<void> {
  const original = ofType(await loadRun(tx, check.spec.gateRunIds[gate] ?? ''), 'sandbox', 'proof');
  const origin = place === 'earlierBase' ? check.spec.earlierBase : check.originCommit;
  const commit = place === 'merged' ? check.commit : origin;
  const nodeId = `${gate + 1}-${place}`;
  const retry = tries.filter((run) => run.nodeId === nodeId).length;
  await createChild(tx, check, {
    ...{ kind: 'gate', nodeId, attempt: retry + 1, retry },
    spec: specAt(check, original.spec, place, origin),
    input: pick(original.input, 'item', 'feedback'),
    follows: tries.slice(-1).map(({ id }) => id),
    ...{ originCommit: origin, baseCommit: commit, commit, changes: NO_CHANGES },
  });
}

function specAt(
  check: MergedCheck,
  spec: SandboxSpec | ProofSpec,
  place: Place,
  since: string,
): SandboxSpec | ProofSpec {
  const title = spec.title + PLACE_NAMES[place];
  const moved = <Spec extends ProofSpec['sandbox']>(sandbox: Spec): Spec => ({
    ...sandbox,
    ...pick(check.spec, 'repoUrl', 'credential', 'baseBranch', 'ref'),
    protect: sandbox.protect && { ...sandbox.protect, since },
  });
  if (spec.type === 'sandbox') return { ...moved(spec), title };
  const proof = { ...spec, title, since, hunksSeconds: null, sandbox: moved(spec.sandbox) };
  return place === 'merged' ? proof : { ...proof, onlyVerifies: true, require: [] };
}

export function tryOf(run: NodeRun): Try {
  const [number, place] = run.nodeId.split('-') as [string, Place];
  // A merge can break the setup, as with a lockfile that no longer fits.
  const hasFailed =
    run.outcome === 'failed' || run.outcome === 'timeout' || run.failure?.code === 'setup_failed';
  const verdict = run.status === 'succeeded' ? 'passed' : hasFailed ? 'failed' : 'none';
  const isRepeated = run.type === 'proof';
  return { id: run.id, gate: Number(number) - 1, place, verdict, red: redCommands(run), isRepeated };
}

function redCommands(run: NodeRun): string[] {
  if (run.status === 'succeeded') return [];
  if (run.type !== 'proof') return ['run'];
  const { commands = [], unverified = [] } = proofOf(run) ?? {};
  return commands.filter(({ name, passed }) => !passed && !unverified.includes(name)).map(({ name }) => name);
}

// Reads the facts for the moves of a group that combines its branches, and makes those moves.
import { shorten } from '../../domain/common/text';
import { TEST } from '../../domain/proof/plan';
import { verificationSpec } from '../../domain/proof/verification';
import { RunFault } from '../../domain/run/failure';
import { feedbackOfClash } from '../../domain/run/feedback';
import { NO_CHANGES } from '../../domain/run/run';
import { asGroup, type GroupRun, ofType, type StoredRun } from '../../domain/run/stored';
import { MAX_TITLE_LENGTH } from '../../domain/task/task';
import type { Fan } from '../../domain/workflow/branching';
import { combinationOf, type Patch, type SentBack } from '../../domain/workflow/combination';
import { COMBINE, startOfBranch, VERIFY, VERIFY_PREFIX } from '../../domain/workflow/definition';
import { childNamed } from '../../domain/workflow/lineage';
import { type Entry, isSuccess, type Step } from '../../domain/workflow/routing';
import type { Facts, MoveTogether } from '../../domain/workflow/together';
import { selectCommits, selectOwnTitles } from '../../store/branches';
import { loadNode, loadNodes, selectSteps, type StoredStep } from '../../store/children';
import type { Db } from '../../store/database';
import { loadRun, lockRun } from '../../store/runs';
import type { Services } from '../services';
import { storePrefix, storeSentBack } from '../work/combine';
import { createChild } from './create-child';
import { enterNodes } from './enter';
import { enterCombination } from './enter-combination';
import { feedbackFrom } from './feedback';
import { agentToSendBack } from './sent-back';

type MoveOf<Type> = Extract<MoveTogether, { type: Type }>;

/** The half of a move that needs the tree's lock. */
type Enter = (tx: Db, steps: StoredStep[]) => Promise<unknown>;

export async function factsOf(db: Db, group: GroupRun, { branches }: Fan, steps: Step[]): Promise<Facts> {
  const runs = await selectCommits(db, group.id);
  const byId = new Map(runs.map((run) => [run.id, run]));
  const succeeded = new Map(steps.filter(isSuccess).map((step) => [step.nodeId, step]));
  const { followUp } = (await loadRun(db, group.rootRunId)).input;

  const work: Facts['work'] = new Map();
  for (const { name } of branches) {
    const run = byId.get(succeeded.get(name)?.id ?? '');
    if (!run) continue;
    const from = followUp?.branchCommit ? await startOfWork(db, run.id) : run.baseCommit;
    work.set(name, { from, to: run.commit });
  }

  const begun = new Set(steps.map(({ nodeId }) => nodeId));
  const wanted = [
    COMBINE,
    ...branches.filter(({ name }) => !begun.has(name)).map(({ name }) => startOfBranch(name)),
  ];
  const combined: Facts['combined'] = new Map();
  for (const run of await loadNodes(
    db,
    wanted.flatMap((nodeId) => succeeded.get(nodeId) ?? []),
  )) {
    const result = combinationOf(run);
    if (result && run.type === 'combine') {
      combined.set(run.nodeId, { ...result, patches: run.spec.patches, commit: run.commit });
    }
  }
  const verifications = runs.filter(({ nodeId }) => nodeId === VERIFY || nodeId === VERIFY_PREFIX);
  return { base: group.baseCommit, work, combined, verifications };
}

/** A follow-up of a branch that was never combined begins on that branch's work, which belongs to its patch. */
async function startOfWork(db: Db, id: string): Promise<string> {
  const named = await loadNode(db, { id });
  const branch = named.reusedFromRunId ? await loadNode(db, { id: named.reusedFromRunId }) : named;
  const { followUp } = (await loadRun(db, branch.rootRunId)).input;
  if (!followUp?.branchCommit || branch.visit > 1 || branch.commit !== named.commit) return named.baseCommit;

  const agent = await loadRun(db, followUp.agentRunId);
  const earlier = await loadRun(db, agent.ancestorIds[branch.ancestorIds.length] ?? agent.id);
  const goesOn = earlier.nodeId === branch.nodeId && earlier.commit === followUp.branchCommit;
  return goesOn ? startOfWork(db, earlier.id) : named.baseCommit;
}

/** `lastId` is the group's newest child when the move was chosen. Git works before the lock is taken. */
export async function makeMoveTogether(
  services: Services,
  group: GroupRun,
  move: MoveTogether,
  lastId: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const enter =
    move.type === 'combine'
      ? combine(group, move)
      : await (move.type === 'verify'
          ? verify(services, group, move, signal)
          : sendBack(services, group, move, signal));
  await services.db.$transaction(async (tx) => {
    const { finishedAt, cancelRequestedAt } = asGroup(await lockRun(tx, group.id));
    const steps = await selectSteps(tx, group.id);
    // Another worker may have made it meanwhile.
    if (!finishedAt && !cancelRequestedAt && steps.at(-1)?.id === lastId) await enter(tx, steps);
  });
}

function combine(group: GroupRun, { nodeId, title, patches, after }: MoveOf<'combine'>): Enter {
  return async (tx, steps) => {
    const titles = await selectOwnTitles(tx, group.id);
    const root = await loadRun(tx, group.rootRunId);
    const subject = root.input.issue?.title ?? root.title;
    const runIds = new Map(after.map(({ nodeId, id }) => [nodeId, id]));
    const named = patches.map((patch): Patch => ({
      ...patch,
      title: titles.get(patch.key) ?? shorten(`${subject}: ${partOf(group, patch.key)}`, MAX_TITLE_LENGTH),
      runId: runIds.get(patch.key) ?? group.id,
      origin: group.originCommit,
    }));
    const place = placeOf(nodeId, steps, after);
    return enterCombination(tx, group, { ...place, title, baseCommit: group.baseCommit, patches: named });
  };
}

function partOf({ spec }: GroupRun, key: string): string {
  return spec.items ? `part ${Number(key) + 1} of ${spec.items.length}` : key;
}

async function verify(
  services: Services,
  group: GroupRun,
  { nodeId, title, commit, after }: MoveOf<'verify'>,
  signal: AbortSignal,
): Promise<Enter> {
  await storePrefix(services, await loadCombination(services.db, after), commit, signal);
  const given = group.spec.node.verify;
  const commands = typeof given === 'string' ? { [TEST]: given } : given === true ? undefined : given;
  const spec = verificationSpec(group.spec, { title, commit, verify: commands });
  const limits = { ...spec.sandbox.limits, ...group.spec.overrides?.limits };
  return (tx, steps) =>
    createChild(tx, group, {
      ...placeOf(nodeId, steps, [after]),
      kind: 'gate',
      spec: { ...spec, sandbox: { ...spec.sandbox, limits } },
      input: {},
      baseCommit: commit,
      commit,
      changes: NO_CHANGES,
    });
}

async function sendBack(
  services: Services,
  group: GroupRun,
  { branches, verificationId, after }: MoveOf<'sendBack'>,
  signal: AbortSignal,
): Promise<Enter> {
  const { db } = services;
  const combination = await loadCombination(db, after);
  const red = verificationId ? await loadRun(db, verificationId) : undefined;
  const entries: Entry[] = [];
  for (const { id, nodeId, visit } of branches) {
    const node = childNamed(group.spec.node, nodeId);
    const agent = await agentToSendBack(db, await loadRun(db, id));
    if (!node || !agent) {
      throw new RunFault('branches_failed', `The branch ${nodeId} has no agent to send back`);
    }

    const { baseCommit, ...start } = await storeSentBack(services, combination, nodeId, signal);
    const sentBack: SentBack = { ...start, cause: red ? 'together' : 'clash', agentRunId: agent.id };
    const feedback = red ? { ...(await feedbackFrom(db, red)), node: 'verify' } : feedbackOfClash(sentBack);
    entries.push({
      node,
      visit: visit + 1,
      retry: 0,
      after: [after],
      start: { baseCommit, sentBack, feedback },
    });
  }
  return (tx, steps) => enterNodes(tx, group, steps, entries);
}

async function loadCombination(db: Db, { id }: Step): Promise<StoredRun<'combine'>> {
  return ofType(await loadRun(db, id), 'combine');
}

function placeOf(
  nodeId: string,
  steps: StoredStep[],
  after: Step[],
): Pick<StoredRun, 'nodeId' | 'attempt' | 'visit' | 'follows'> {
  const attempt = (steps.find((step) => step.nodeId === nodeId)?.attempt ?? 0) + 1;
  return { nodeId, attempt, visit: attempt, follows: after.map(({ id }) => id) };
}

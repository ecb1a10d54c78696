import { isDeepStrictEqual } from 'node:util';
import type { Profile } from '../../domain/agent/profile';
import { conflict, invalid } from '../../domain/common/refusal';
import { replaySource } from '../../domain/run/derive-spec';
import type { ReplayInput } from '../../domain/run/requests';
import type { Overrides, WorkflowSpec } from '../../domain/run/spec';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { loadFirstAttempt, loadRun, loadRuns, readRun, type PlannedRun } from '../../store/runs';
import { inherit } from '../runs/successor';
import { blame, namedProfile } from '../tasks/save';
import { planRoot } from '../workflows/start';

export async function planWorkflowReplay(
  tx: Db,
  original: StoredRun<'workflow'>,
  { overrides = {}, inputs, fromRunId }: ReplayInput,
): Promise<PlannedRun> {
  const inherited = inherit.replay(original, overrides);
  const { revision, feedback } = inherited.input;
  // Another source lacks the work that a follow-up goes on from.
  const followUp = inherited.followUpOfRunId ? inherited.input.followUp : undefined;
  // A revision or a follow-up is replayed from where it began, which is the agent that it sent back to work.
  const [first] =
    revision?.resumes || followUp
      ? await loadRuns(tx, { rootRunId: original.id, replayOfRunId: original.replayPath.at(-1) })
      : [];
  const from = fromRunId && fromRunId !== original.id ? await startingPoint(tx, original, fromRunId) : first;
  checkOverrides(overrides, await namedProfile(tx, original, overrides), from);
  if (followUp) checkReplayOfFollowUp(original, first, from, inputs);

  const planned = await planWorkflowFrom(tx, original, from, { overrides, inputs });
  const resumes = from !== undefined && from.id === first?.id && (revision ?? followUp)?.resumes === true;
  return {
    ...inherited,
    ...planned,
    input: {
      ...planned.input,
      revision: revision && { ...revision, resumes },
      followUp: followUp && { ...followUp, resumes },
      feedback: resumes ? feedback : undefined,
    },
  };
}

/** A new run of the same workflow that reuses the nodes before `from`. */
export async function planWorkflowFrom(
  tx: Db,
  original: StoredRun<'workflow'>,
  from: StoredRun | undefined,
  { overrides = {}, inputs }: Omit<ReplayInput, 'fromRunId'> = {},
): Promise<PlannedRun & { spec: WorkflowSpec }> {
  const { title = original.title, ref, snapshotId, ...forAgents } = overrides;
  const spec: WorkflowSpec = {
    ...original.spec,
    ...replaySource(original.spec, original.originCommit, { ref, snapshotId }),
    title,
    overrides: { ...original.spec.overrides, prompt: undefined, ...forAgents },
  };
  return {
    ...(await planRoot(tx, original, original.projectId, spec, {
      inputs: { ...original.input.inputs, ...inputs },
      priority: original.priority,
    })),
    spec,
    attempt: original.attempt + 1,
    replayOfRunId: original.id,
    replayPath: from ? [...from.ancestorIds.slice(1), from.id] : [],
  };
}

async function startingPoint(tx: Db, original: StoredRun<'workflow'>, fromRunId: string): Promise<StoredRun> {
  const { rootRunId, parentRunId, input } = await readRun(tx, original, fromRunId).catch(blame('fromRunId'));
  if (rootRunId !== original.id) throw invalid('fromRunId', 'is not a run of this workflow run');
  // A proof is replayed whole.
  if (input.row && parentRunId) return loadRun(tx, parentRunId);
  return loadFirstAttempt(tx, await loadRun(tx, fromRunId));
}

/** The nodes before the agent never saw its work. Run on that work, they could route it round the later gates. */
function checkReplayOfFollowUp(
  { replayOfRunId, input }: StoredRun,
  first: StoredRun | undefined,
  from: StoredRun | undefined,
  inputs = {},
): void {
  const advice = `Replay or follow up the earlier run, ${replayOfRunId ?? ''}.`;
  if (Object.entries(inputs).some(([name, value]) => !isDeepStrictEqual(value, input.inputs?.[name]))) {
    throw conflict(`A follow-up keeps the inputs of the run before it. ${advice}`);
  }
  if (!from || !first || from.position < first.position) {
    throw conflict(`A follow-up is replayed from the step at which it began, or from a later one. ${advice}`);
  }
}

function checkOverrides(overrides: Overrides, profile: Profile | null, from: StoredRun | undefined): void {
  const refuse = (field: keyof Overrides, when: boolean, message: string): void => {
    if (when && overrides[field] !== undefined) throw invalid(`overrides.${field}`, message);
  };
  refuse('prompt', from?.kind !== 'agent', 'is only for a replay that starts from an agent node');
  const asScript = 'cannot be command, which would run every prompt as a script';
  refuse('agent', overrides.agent === 'command', asScript);
  refuse('profileId', profile?.agent === 'command', `its agent ${asScript}`);
  refuse('attachmentIds', true, 'cannot be changed for a whole workflow');
  for (const field of ['ref', 'snapshotId'] as const) {
    refuse(field, from !== undefined, 'cannot change while earlier nodes are reused');
  }
}

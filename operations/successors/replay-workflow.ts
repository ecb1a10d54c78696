import type { Profile } from '../../domain/agent/profile';
import { invalid } from '../../domain/common/refusal';
import { replaySource } from '../../domain/run/derive-spec';
import type { ReplayInput } from '../../domain/run/run';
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
  const { revision } = inherited.input;
  // A revision is replayed from the agent that it sent back to work.
  const [revised] = revision?.resumes
    ? await loadRuns(tx, { rootRunId: original.id, kind: 'agent', reusedFromRunId: null })
    : [];
  const from =
    fromRunId && fromRunId !== original.id ? await startingPoint(tx, original, fromRunId) : revised;
  checkOverrides(overrides, await namedProfile(tx, original, overrides), from);

  const { title = original.title, ref, snapshotId, ...forAgents } = overrides;
  const spec: WorkflowSpec = {
    ...original.spec,
    ...replaySource(original.spec, original.originCommit, { ref, snapshotId }),
    title,
    overrides: { ...original.spec.overrides, prompt: undefined, ...forAgents },
  };
  const planned = await planRoot(tx, original, original.projectId, spec, {
    ...inherited.input.inputs,
    ...inputs,
  });
  const resumes = from !== undefined && from.id === revised?.id;
  return {
    ...inherited,
    ...planned,
    input: { ...planned.input, revision: revision && { ...revision, resumes } },
    attempt: original.attempt + 1,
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

import { pick } from '../../domain/common/pick';
import { Revision } from '../../domain/publishing/publication';
import { feedbackOf } from '../../domain/run/feedback';
import { Recovery } from '../../domain/run/run';
import { Overrides } from '../../domain/run/spec';
import {
  commitLeftBy,
  type NodeRun,
  type SandboxRun,
  type Started,
  type StoredRun,
} from '../../domain/run/stored';
import type { NewRun } from '../../store/runs';

/**
 * What a run inherits from the run that it succeeds, beside its spec. Whatever a row does not name starts afresh.
 * A restart has no row: it runs the task as it stands, and inherits nothing.
 */
export const inherit = {
  /** The same start again. For a follow-up, that is the earlier run's work, unless another source is named. */
  replay: (run: StoredRun, { ref, snapshotId }: Overrides) => ({
    replayOfRunId: run.id,
    priority: run.priority,
    input: pick(run.input, 'inputs', 'feedback', 'revision', 'followUp'),
    ...(run.followUpOfRunId &&
      ref === undefined &&
      snapshotId === undefined &&
      pick(run, 'followUpOfRunId', 'originCommit', 'baseCommit')),
  }),

  /** A new prompt, in the run's conversation and on the commit that it left. */
  followUp: (run: StoredRun & Started) => ({
    followUpOfRunId: run.id,
    priority: run.priority,
    input: pick(run.input, 'inputs'),
    originCommit: run.originCommit,
    baseCommit: commitLeftBy(run),
  }),

  /** The same for a workflow, whose new run also replays the nodes from its agent on. */
  workflowFollowUp: (run: StoredRun & Started, baseCommit: string) => ({
    followUpOfRunId: run.id,
    priority: run.priority,
    originCommit: run.originCommit,
    baseCommit,
  }),

  /** A review's request, in the run's conversation. It starts at the branch's head, where people may have pushed. */
  revision: (run: StoredRun, revision: Revision) => ({
    followUpOfRunId: run.id,
    priority: run.priority,
    input: { ...pick(run.input, 'inputs'), revision, feedback: feedbackOf(revision) },
  }),

  /** The attempt after a provider's limit. It takes the run's place, and holds its work until it has its own. */
  recovery: (run: SandboxRun, recovery: Recovery) => ({
    followUpOfRunId: run.id,
    input: { ...run.input, recovery },
    ...pick(run, 'kind', 'projectId', 'taskId', 'triggerKind', 'triggerContext', 'priority'),
    ...pick(run, 'trail', 'originCommit', 'baseCommit'),
    ...(!run.spec.merge && run.commit && pick(run, 'commit', 'changes')),
    ...(run.parentRunId && {
      ...pick(run, 'rootRunId', 'parentRunId', 'ancestorIds', 'nodeId', 'visit', 'retry'),
      follows: [run.id],
    }),
  }),

  /** The finished work, only to publish it. */
  republish: (run: StoredRun) => ({
    replayOfRunId: run.id,
    reusedFromRunId: run.reusedFromRunId ?? run.id,
    ...pick(run, 'input', 'priority', 'originCommit', 'baseCommit', 'commit', 'changes'),
  }),

  /** A node's next try after a failure. It begins exactly as the failed try did. */
  retry: (run: NodeRun) => pick(run, 'input', 'trail', 'baseCommit', 'followUpOfRunId'),

  /** A node of a replay that runs nothing, and stands for the earlier run. */
  reuse: (run: NodeRun) => ({
    reusedFromRunId: run.reusedFromRunId ?? run.id,
    ...pick(run, 'kind', 'nodeId', 'spec', 'attempt', 'visit', 'retry'),
    ...pick(run, 'input', 'trail', 'baseCommit', 'commit'),
  }),
} satisfies Record<string, (...from: never[]) => Partial<NewRun>>;

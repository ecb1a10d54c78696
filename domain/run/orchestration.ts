// What Temporal's clients, workflows and activities agree on. Runs in flight depend on these names.
import type { Failure, FailureCode } from './failure';
import type { Run } from './run';
import type { RunStatus } from './status';

/** The Temporal workflow that executes a run: in a container, as a body of nodes, or by itself. */
export type Executor = 'agentRun' | 'workflowRun' | 'stepRun';

export type RunToStart = Pick<Run, 'id' | 'kind' | 'projectId' | 'taskId'> & {
  executor: Executor;
} & HeldSlot &
  Pick<RunRef, 'sequenceId'>;

export interface HeldSlot {
  /** The task queue of the engine on which the run has a slot already. */
  slotQueue?: string;
}

export const SEARCH_ATTRIBUTES = {
  projectId: 'RuntreeProject',
  taskId: 'RuntreeTask',
  kind: 'RuntreeKind',
} as const;

/** What a run's workflow is started with, whether by a client or by its parent. */
export function startOptions(run: RunToStart): {
  workflowId: string;
  workflowIdReusePolicy: 'REJECT_DUPLICATE';
  workflowTaskTimeout: '5s';
  args: [RunRef & HeldSlot];
  typedSearchAttributes: { key: { name: string; type: 'KEYWORD' }; value: string }[];
} {
  return {
    workflowId: run.id,
    workflowIdReusePolicy: 'REJECT_DUPLICATE',
    workflowTaskTimeout: '5s',
    args: [{ runId: run.id, slotQueue: run.slotQueue, sequenceId: run.sequenceId }],
    typedSearchAttributes: Object.entries(SEARCH_ATTRIBUTES).flatMap(([field, name]) => {
      const value = run[field as keyof typeof SEARCH_ATTRIBUTES];
      return value ? [{ key: { name, type: 'KEYWORD' as const }, value }] : [];
    }),
  };
}

/** Carries nothing: the workflow reads from Postgres why it was woken. */
export const WAKE_SIGNAL = 'wake';

/** The type of the activity failure that carries a run's `Failure` as its first detail. */
export const RUN_FAULT = 'RunFault';

/** Tells a workflow to sleep. With null, only a signal wakes it. */
export interface Wait {
  waitMs: number | null;
}

export interface RunRef {
  runId: string;
  /** The parent, if another of its nodes may follow this one. */
  sequenceId?: string;
}

/** Children that a workflow is to start. `through` is the position of the last that it has been given. */
export interface NewChildren {
  start: RunToStart[];
  through: number;
}

/** A node's last step also enters the node after it, which its workflow hands to the parent. That saves the parent a step. */
export interface Ending {
  finished: RunStatus;
  next?: NewChildren;
}

/** A step names its turn, so that a stale worker cannot act on a later turn's container. */
export interface TurnRef extends RunRef {
  /** Absent for the first. */
  turn?: number;
}

/** Named after the install, so that several can share one Temporal namespace. */
export function controlQueue(installId: string): string {
  return `runtree-${installId}`;
}

export function engineQueue(installId: string, engine: string): string {
  return `${controlQueue(installId)}-engine-${engine}`;
}

const OBSTACLES: FailureCode[] = [
  'docker_unavailable',
  'disk_full',
  'repo_unreachable',
  'repo_auth',
  'secret_missing',
  'secret_unreadable',
  'secret_limited',
  'internal_error',
];

/** Whether work that could not be collected is still there, and only something else was in the way. */
export function mayBeSavedLater({ code }: Failure): boolean {
  return OBSTACLES.includes(code);
}

// A run as the engine sees it: a union that a test of `run.type` narrows.
import type { Scope } from '../common/shapes';
import type { PinnedConfig } from '../environment/config';
import type { Halt } from '../network/gateway';
import type { GroupNode } from '../workflow/definition';
import type { Trail } from '../workflow/trail';
import type { Executor } from './orchestration';
import type { Run } from './run';
import { type RunSpec, SourceSpec } from './spec';
import type { Conclusion } from './status';

export type TypeName = RunSpec['type'];
export type SpecOf<Type extends TypeName> = Extract<RunSpec, { type: Type }>;

/** The types that name a repository, and so can be the root of a tree. */
const SOURCED = ['sandbox', 'workflow', 'batch', 'base_check'] as const;
type SourcedType = (typeof SOURCED)[number];

/** With what the API does not show. The worker serves every workspace, and takes its scope from the run. */
export interface RunFields extends Run, Scope {
  position: number;
  executor: Executor;
  /** Of a base check's tree, which lists and channels leave out. */
  isBackground: boolean;
  /** Background work that has not begun, which others overtake in the queue. */
  isUnattended: boolean;
  /** Read it with `pieceOf`. */
  pieceId: string | null;
  ancestorIds: string[];
  retry: number;
  turn: number;
  turnCommits: string[];
  replayPath: string[];
  trail: Trail;
  trailLeft: Trail | null;
  /** How the run will end, once its work has been published. */
  pendingEnd: Pick<RunEnd, keyof Conclusion | 'message'> | null;
  /** What a gate that polls was last told, and since when. */
  lastSeen: { text: string; since: string } | null;
  /** Since when its workflow has had something to look at. */
  wakeDueAt: Date | null;
  halt: Halt | null;
  reservedUsd: number | null;
  /** On a root, once its first sandbox has been prepared. */
  repoConfig: PinnedConfig | null;
}

/** A root run learns its commit as it starts. A node is created with one. */
export interface Started {
  originCommit: string;
  baseCommit: string;
}

interface InWorkflow extends Started {
  parentRunId: string;
  nodeId: string;
}

/** Every other type exists only as a node, and leaves the commit that it was given. A deleted root is `unresolved`. */
type Known<Type> = Type extends SourcedType | 'unresolved' ? unknown : InWorkflow & { commit: string };

export type StoredRun<Type extends TypeName = TypeName> = {
  [Each in Type]: Omit<RunFields, 'spec'> & { type: Each; spec: SpecOf<Each> } & Known<Each>;
}[Type];

export type SandboxRun = StoredRun<'sandbox'>;
export type SourcedRun = StoredRun<SourcedType>;
/** A deleted root keeps only what its successors need to find their branch. */
export type Root = SourcedRun | (StoredRun<'unresolved'> & { spec: Pick<SourceSpec, 'ref' | 'baseBranch'> });
export type GroupRun = StoredRun<'workflow'> & Started;
export type BatchRun = StoredRun<'batch'> & Started;
export type NodeRun = StoredRun & InWorkflow;

type Results = 'message' | 'output' | 'exitCode' | 'decidedBy' | 'comment' | 'commit' | 'changes';

/** What is written as a run ends. A field that is left out stays as it is. */
export type RunEnd = Conclusion & Partial<Pick<RunFields, Results | 'continuedInRunId' | 'trail'>>;

export function isRoot(run: StoredRun): run is Root {
  return run.parentRunId === null;
}

export function isSourced(run: StoredRun): run is SourcedRun {
  return SOURCED.some((type) => type === run.type);
}

export function isItemVisit({ spec }: Pick<Run, 'spec'>): boolean {
  return spec.type === 'workflow' && spec.batchItem !== undefined;
}

export function isStarted<Stored extends StoredRun>(run: Stored): run is Stored & Started {
  return run.originCommit !== null && run.baseCommit !== null;
}

export function isNode(run: StoredRun): run is NodeRun {
  return run.parentRunId !== null && isStarted(run);
}

// For callers that know which run they were given. They throw only on a defect.

export function ofType<Type extends TypeName>(run: StoredRun, ...types: Type[]): StoredRun<Type> {
  if (types.some((type) => type === run.type)) return run as StoredRun<Type>;
  throw new Error(`The run ${run.id} is of the type ${run.type}, not ${types.join(' or ')}`);
}

export function started<Stored extends StoredRun>(run: Stored): Stored & Started {
  if (isStarted(run)) return run;
  throw new Error(`The run ${run.id} has not started`);
}

export function asSourced(run: StoredRun): SourcedRun {
  return ofType(run, ...SOURCED);
}

export function asGroup(run: StoredRun): GroupRun {
  return started(ofType(run, 'workflow'));
}

export function asNode(run: StoredRun): NodeRun {
  if (isNode(run)) return run;
  throw new Error(`The run ${run.id} is no node of a workflow`);
}

export function taskIdOf({ id, taskId }: StoredRun): string {
  if (taskId) return taskId;
  throw new Error(`The run ${id} has no task`);
}

export function nodesOf(groups: GroupRun[]): GroupNode[] {
  return groups.map(({ spec }) => spec.node);
}

export function commitLeftBy({ commit, baseCommit }: StoredRun & Started): string {
  return commit ?? baseCommit;
}

export function trailLeftBy({ trailLeft, trail }: StoredRun): Trail {
  return trailLeft ?? trail;
}

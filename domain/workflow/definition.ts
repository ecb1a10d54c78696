// A workflow as it is stored and run. Order lives in lists, since Postgres sorts an object's keys.
import { durationSeconds } from '../common/duration';
import type {
  FileAgent,
  FileEnd,
  FileGate,
  FileGroup,
  FileHuman,
  FileNode,
  FileNodes,
  WorkflowFile,
} from './file';
import type { Finding } from './findings';
import type { Dependent } from './needs';

export interface RetryPolicy {
  attempts: number;
  backoffSeconds: number;
  on: string[];
}

interface Flow {
  name: string;
  routes: [outcome: string, target: string][];
  maxVisits?: number;
  retry?: RetryPolicy;
}

type Compiled<FromFile> = Omit<FromFile, 'next' | 'retry'> & Flow;

export type AgentNode = Compiled<FileAgent>;
export type GateNode = Compiled<FileGate>;
export type HumanNode = Compiled<FileHuman> & { choices: string[] };
export type EndNode = Compiled<FileEnd>;

export interface GroupNode extends Omit<Compiled<FileGroup>, 'nodes' | 'parallel' | 'pick' | 'onConflict'> {
  nodes?: Node[];
  parallel?: Node[];
  /** What `uses` named when the run began. */
  used?: NamedDefinition;
  pick?: 'merge' | 'first' | { human?: HumanNode; judge?: AgentNode };
  onConflict?: AgentNode;
}

export type Node = AgentNode | GateNode | HumanNode | EndNode | GroupNode;

export type Definition = Omit<WorkflowFile, 'nodes'> & { nodes: Node[] };
export type SavedDefinition = Definition & { id: string; version: number };
/** Saved in the workspace, a file of a repository, or built in. */
export type NamedDefinition = Definition & WorkflowIdentity;
export type WorkflowIdentity = { name: string } & (
  { id: string; version: number } | { path: string; commit: string } | { builtIn: true }
);

export function identityOf(workflow: WorkflowIdentity): WorkflowIdentity {
  const { name } = workflow;
  if ('builtIn' in workflow) return { name, builtIn: true };
  return 'id' in workflow
    ? { id: workflow.id, name, version: workflow.version }
    : { name, path: workflow.path, commit: workflow.commit };
}

/** The node ids of the runs that choose between branches, and that resolve their conflicts. */
export const PICK = 'pick';
export const ON_CONFLICT = 'onConflict';

/** Those of the runs that combine branches, and verify all or some of them. No name in a file has a dot. */
export const COMBINE = 'together.combine';
export const VERIFY = 'together.verify';
export const VERIFY_PREFIX = 'together.prefix';

/** That of the run which combines what a branch needs. */
export function startOfBranch(name: string): string {
  return `needs.${name}`;
}

/** Whether a child of a group with branches is one of these, and no branch. */
export function isHelperId(nodeId: string | null): boolean {
  return nodeId === PICK || nodeId === ON_CONFLICT || nodeId?.includes('.') === true;
}

/** Outcomes that no person can choose. */
export const NOT_CHOICES = ['timeout', 'error', 'exhausted', 'cancelled'];

/** Outcomes that take the route of `succeeded`, unless they have their own. */
const KINDS_OF_SUCCESS = ['unchanged', 'findings'];

const DEFAULT_BACKOFF_SECONDS = 10;

export function compileDefinition(file: WorkflowFile): Definition {
  return { ...file, nodes: compileNodes(file.nodes) };
}

function compileNodes(nodes: FileNodes): Node[] {
  return Object.entries(nodes).map(([name, node]) => compileNode(name, node));
}

function compileNode(name: string, node: FileNode): Node {
  if (node.kind === 'human') return compileHuman(name, node);
  if (node.kind !== 'workflow') return withFlow(name, node) as Node;

  const { nodes, parallel, pick, onConflict } = node;
  return {
    ...withFlow(name, node),
    nodes: nodes && compileNodes(nodes),
    parallel: parallel && compileNodes(parallel),
    pick:
      typeof pick === 'object'
        ? {
            human: pick.human && compileHuman(PICK, pick.human),
            judge: pick.judge && withFlow(PICK, pick.judge),
          }
        : pick,
    onConflict: onConflict && withFlow(ON_CONFLICT, onConflict),
  };
}

function compileHuman(name: string, node: FileHuman): HumanNode {
  const named = typeof node.next === 'object' ? Object.keys(node.next) : ['approve', 'reject'];
  return { ...withFlow(name, node), choices: named.filter((outcome) => !NOT_CHOICES.includes(outcome)) };
}

function withFlow<FromFile extends Pick<FileNode, 'kind' | 'retry'> & Pick<FileGate, 'next'>>(
  name: string,
  { next = {}, retry, ...settings }: FromFile,
): Compiled<FromFile> {
  const success = settings.kind === 'human' ? 'approve' : 'succeeded';
  const policy = typeof retry === 'number' ? { attempts: retry + 1 } : retry;
  return {
    ...settings,
    name,
    routes: typeof next === 'string' ? [[success, next]] : Object.entries(next),
    retry: policy && {
      attempts: policy.attempts,
      backoffSeconds: durationSeconds(policy.backoff ?? '') ?? DEFAULT_BACKOFF_SECONDS,
      on: policy.on ?? ['error'],
    },
  };
}

export function routeOf(node: Node, outcome: string): string | undefined {
  return (
    ownRouteOf(node, outcome) ?? (KINDS_OF_SUCCESS.includes(outcome) ? routeOf(node, 'succeeded') : undefined)
  );
}

export function ownRouteOf({ routes }: Node, outcome: string): string | undefined {
  return routes.find(([routed]) => routed === outcome)?.[1];
}

/** The outcomes that a node can have, and so can route. */
export function outcomesOf(node: Node): string[] {
  const own = {
    agent: ['succeeded', 'failed', 'unchanged'],
    gate: ['succeeded', 'failed', 'timeout', ...('prove' in node ? ['findings', 'unverified'] : [])],
    workflow: ['succeeded', 'failed', 'conflict', 'reject', 'cancelled'],
    end: [],
  };
  return [...(node.kind === 'human' ? [...node.choices, 'timeout'] : own[node.kind]), 'error', 'exhausted'];
}

export type Path = Finding['path'];

export interface Placed {
  node: Node;
  /** Where it is in the file. */
  path: Path;
  /** The groups around it, outermost first. */
  within: GroupNode[];
}

/** Every node of one file, at any depth. */
export function allNodes(nodes: Node[], path: Path = ['nodes'], within: GroupNode[] = []): Placed[] {
  return nodes.flatMap((node) => {
    const placed = { node, path: [...path, node.name], within };
    return node.kind === 'workflow'
      ? [placed, ...nodesInside(node, placed.path, [...within, node])]
      : [placed];
  });
}

function nodesInside(
  { nodes = [], parallel = [], pick, onConflict }: GroupNode,
  path: Path,
  within: GroupNode[],
): Placed[] {
  const { human, judge } = typeof pick === 'object' ? pick : {};
  const helper = (node: Node | undefined, ...keys: Path): Placed[] =>
    node ? [{ node, path: [...path, ...keys], within }] : [];
  return [
    ...allNodes(nodes, [...path, 'nodes'], within),
    ...allNodes(parallel, [...path, 'parallel'], within),
    ...helper(human, PICK, 'human'),
    ...helper(judge, PICK, 'judge'),
    ...helper(onConflict, ON_CONFLICT),
  ];
}

/** With the nodes of the workflows that it uses, once it is linked. */
export function linkedNodes(nodes: Node[]): Node[] {
  return allNodes(nodes).flatMap(({ node }) => [
    node,
    ...(node.kind === 'workflow' && node.used ? linkedNodes(node.used.nodes) : []),
  ]);
}

export function hasBranches({ parallel, each }: GroupNode): boolean {
  return parallel !== undefined || each !== undefined;
}

/** Such a group applies its branches' patches one after another. With `each`, the branches of `parallel` are a level down. */
export function combines({ verify, each, parallel }: GroupNode): boolean {
  return verify !== undefined || (each === undefined && haveNeeds(parallel));
}

export function haveNeeds(branches: Node[] = []): boolean {
  return branches.some(({ needs = [] }) => needs.length > 0);
}

export function dependentsAmong(branches: Node[]): Dependent[] {
  return branches.map(({ name, needs }) => ({ key: name, needs: [...new Set(needs)] }));
}

export function publishes(node: Node): boolean {
  return node.kind === 'end' && node.gitWorkflow !== 'none';
}

/** The nodes that a group runs one after another. */
export function bodyOf({ nodes, used }: GroupNode): Node[] {
  return nodes ?? used?.nodes ?? [];
}

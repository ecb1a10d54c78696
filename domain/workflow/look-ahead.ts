// What the routes from a node can lead to.
import type { Demand } from './binding';
import {
  bodyOf,
  type GroupNode,
  hasBranches,
  type HumanNode,
  linkedNodes,
  type Node,
  publishes,
  routeOf,
} from './definition';
import { scopeOf } from './lineage';
import type { Step } from './routing';
import { mayMeanYes } from './trail';

/** A person, or an end that checks the work. Gates should be up to date before either. */
export function reliesOnGates(node: Node): boolean {
  return linkedNodes([node]).some((each) => each.kind === 'human' || checksWork(each));
}

function checksWork(node: Node): boolean {
  return publishes(node) || (node.kind === 'end' && node.requires !== undefined);
}

/** What is demanded by the ends that the work can reach from this node without being changed again. */
export function demandsAhead(lineage: GroupNode[], node: Node): Demand[] {
  const demands: Demand[] = [];

  /** Returns whether the work can leave the body unchanged. */
  const search = (groups: GroupNode[], starts: Node[]): boolean => {
    const nodes = bodyAtEndOf(groups);
    const reached = new Set(starts);
    let leaves = false;
    for (const each of reached) {
      if (each.kind === 'end' && checksWork(each)) {
        demands.push({ requires: each.requires, scope: scopeOf(groups) });
      }
      const keepsCommit =
        each.kind === 'workflow' && !hasBranches(each)
          ? search([...groups, each], bodyOf(each).slice(0, 1))
          : !linkedNodes([each]).some((inner) => inner.kind === 'agent' && !inner.readOnly);
      if (!keepsCommit) continue;
      leaves ||= endsBody(each);
      for (const target of targetsOf(nodes, each)) reached.add(target);
    }
    return leaves;
  };

  let leaves = search(lineage, [node]);
  for (const [depth, group] of [...lineage.entries()].slice(1).reverse()) {
    const above = lineage.slice(0, depth);
    if (!leaves || above.slice(-1).some(hasBranches)) break;
    leaves = search(above, targetsOf(bodyAtEndOf(above), group)) || endsBody(group);
  }
  return demands;
}

/** The choices that could lead somewhere once, and can now only fail the run, as a node has no visit left. */
export function deadChoices(
  lineage: GroupNode[],
  human: HumanNode,
  steps: Pick<Step, 'nodeId' | 'visit'>[],
): { choice: string; reason: string }[] {
  if (survivesFailure(lineage)) return [];
  const nodes = bodyAtEndOf(lineage);
  const visits = new Map(steps.map(({ nodeId, visit }) => [nodeId, visit]));
  const spent = nodes.filter(({ name, maxVisits = Infinity }) => (visits.get(name) ?? 0) >= maxVisits);

  const dead = human.choices.flatMap((choice) => {
    const route = routeOf(human, choice);
    const reached = reachable(nodes, route, spent);
    const blocker = reached.find((node) => spent.includes(node));
    const canEndWell = reached.some((node) => !spent.includes(node) && endsWell(node));
    if (!blocker || canEndWell || !reachable(nodes, route).some(endsWell)) return [];
    return [{ choice, reason: `${blocker.name} has no visit left` }];
  });
  // A question with no answer would wait for ever.
  return dead.length < human.choices.length ? dead : [];
}

/** The choices that mean no and lead straight back to an agent that has a visit left, each with that agent's step. */
export function waysBack<Visit extends Pick<Step, 'nodeId' | 'visit'>>(
  group: GroupNode,
  human: HumanNode,
  steps: Visit[],
): { choice: string; step: Visit }[] {
  return human.choices.flatMap((choice) => {
    const target = bodyOf(group).find(({ name }) => name === routeOf(human, choice));
    const step = steps.find(({ nodeId }) => nodeId === target?.name);
    const goesBack = step && target?.kind === 'agent' && step.visit < (target.maxVisits ?? Infinity);
    return goesBack && !mayMeanYes(human.choices, choice) ? [{ choice, step }] : [];
  });
}

/** The agent of a sequence that has succeeded, and has been followed by gates and nothing else. */
export function agentBeforeGates<Visit extends Pick<Step, 'nodeId' | 'status'> & { kind: string }>(
  group: GroupNode,
  steps: Visit[],
): { node: Node; step: Visit } | undefined {
  const nodeOf = ({ nodeId }: Visit): Node[] => bodyOf(group).filter(({ name }) => name === nodeId);
  const onlyJudges = (step: Visit): boolean =>
    step.kind === 'gate' ||
    (step.kind === 'workflow' &&
      linkedNodes(nodeOf(step)).every(({ kind }) => kind === 'gate' || kind === 'workflow'));
  const step = hasBranches(group) ? undefined : steps.findLast((each) => !onlyJudges(each));
  if (step?.kind !== 'agent' || step.status !== 'succeeded' || step === steps.at(-1)) return undefined;
  const [node] = nodeOf(step);
  return node && { node, step };
}

/** Whether the run can still end well after the innermost body has failed. */
function survivesFailure(lineage: GroupNode[]): boolean {
  return lineage.some(
    (group, depth) =>
      (group.pick ?? 'merge') !== 'merge' ||
      group.retry?.on.includes('failed') === true ||
      reachable(bodyAtEndOf(lineage.slice(0, depth)), routeOf(group, 'failed')).some(endsWell),
  );
}

/** From a node in `spent`, only its `exhausted` route leads on. */
function reachable(nodes: Node[], start: string | undefined, spent: Node[] = []): Node[] {
  const reached = new Set(nodes.filter(({ name }) => name === start));
  for (const node of reached) {
    for (const target of targetsOf(nodes, node)) {
      if (!spent.includes(node) || target.name === routeOf(node, 'exhausted')) reached.add(target);
    }
  }
  return [...reached];
}

function bodyAtEndOf(lineage: GroupNode[]): Node[] {
  return lineage.slice(-1).flatMap(bodyOf);
}

function targetsOf(nodes: Node[], { routes }: Node): Node[] {
  return nodes.filter(({ name }) => routes.some(([, target]) => target === name));
}

/** Success that is routed nowhere ends its body. */
function endsBody(node: Node): boolean {
  return node.kind !== 'human' && !routeOf(node, 'succeeded');
}

function endsWell(node: Node): boolean {
  return node.kind === 'end' ? node.status !== 'failed' || publishes(node) : endsBody(node);
}

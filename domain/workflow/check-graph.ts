import { dependentsAmong, type Node, outcomesOf, type Path } from './definition';
import { atKey, suggest, type Finding } from './findings';
import { findCycle, unknownNeeds } from './needs';

/** Checks the routes of one body. A body that passes always ends. */
export function checkGraph(nodes: Node[], path: Path): Finding[] {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const routeFindings = nodes.flatMap((node) => checkRoutes(node, [...byName.keys()], [...path, node.name]));
  // A mistyped route would be reported again as an unreachable node.
  if (routeFindings.length > 0) return routeFindings;
  return [...checkReachable(byName, path), ...checkCycles(byName, path)];
}

/** Checks the `needs` among the branches of one `parallel`. */
export function checkNeeds(branches: Node[], path: Path): Finding[] {
  const all = dependentsAmong(branches);
  const unknown = unknownNeeds(all).map(({ key, need }) => {
    const others = branches.map(({ name }) => name).filter((name) => name !== key);
    const place = branches.find(({ name }) => name === key)?.needs?.indexOf(need) ?? 0;
    return {
      path: [...path, key, 'needs', place],
      message: `names the unknown branch "${need}". ${suggest(need, others)}`,
    };
  });
  const cycle = findCycle(all);
  if (!cycle?.[0]) return unknown;
  const message = `is in a cycle (${cycle.join(' -> ')}), so none of its branches could start. Remove one of those needs.`;
  return [...unknown, atKey([...path, cycle[0], 'needs'], message)];
}

function checkRoutes(node: Node, names: string[], path: Path): Finding[] {
  if (node.kind === 'human' && (node.routes.length === 0 || node.choices.length === 0)) {
    const message =
      'is missing a route: its choices are the keys of its next. Add `next: { approve: <node>, reject: <node> }`.';
    return [atKey(path, message)];
  }
  return node.routes.flatMap(([outcome, target]): Finding[] => {
    const at = [...path, 'next', outcome];
    if (!outcomesOf(node).includes(outcome)) {
      return [atKey(at, `is not an outcome of this node. ${suggest(outcome, outcomesOf(node))}`)];
    }
    if (outcome === 'exhausted' && !node.maxVisits) {
      return [atKey(at, 'is never taken. Give the node `maxVisits`.')];
    }
    if (outcome === 'timeout' && node.kind === 'human' && !node.timeout) {
      return [atKey(at, 'is never taken. Give the node a `timeout`.')];
    }
    return checkTarget(target, names, at);
  });
}

function checkTarget(target: string, names: string[], path: Path): Finding[] {
  return names.includes(target)
    ? []
    : [{ path, message: `goes to the unknown node "${target}". ${suggest(target, names)}` }];
}

/** The one check of routes that holds even while other settings of their nodes are missing. */
export function checkTargets(nodes: Node[], path: Path): Finding[] {
  const names = nodes.map(({ name }) => name);
  return nodes.flatMap(({ name, routes }) =>
    routes.flatMap(([outcome, target]) => checkTarget(target, names, [...path, name, 'next', outcome])),
  );
}

function checkReachable(byName: Map<string, Node>, path: Path): Finding[] {
  const reached = new Set([...byName.keys()].slice(0, 1));
  for (const name of reached) for (const [, target] of byName.get(name)?.routes ?? []) reached.add(target);
  return [...byName.keys()]
    .filter((name) => !reached.has(name))
    .map((name) => atKey([...path, name], 'is unreachable. Route to it with a `next`, or remove it.'));
}

/** `maxVisits` limits a node's ordinary routes, but not its `exhausted` route. */
function checkCycles(byName: Map<string, Node>, path: Path): Finding[] {
  const cleared = new Set<string>();
  const cycleFrom = (name: string, trail: string[]): string[] | undefined => {
    if (trail.includes(name)) return [...trail.slice(trail.indexOf(name)), name];
    const node = byName.get(name);
    if (!node || cleared.has(name)) return undefined;
    for (const [outcome, target] of node.routes) {
      const cycle =
        !node.maxVisits || outcome === 'exhausted' ? cycleFrom(target, [...trail, name]) : undefined;
      if (cycle) return cycle;
    }
    cleared.add(name);
    return undefined;
  };

  for (const name of byName.keys()) {
    const cycle = cycleFrom(name, []);
    if (!cycle) continue;
    const fix = cycle.some((member) => byName.get(member)?.maxVisits)
      ? 'Lead the `exhausted` route out of it.'
      : 'Give one of its nodes `maxVisits`.';
    return [
      atKey([...path, cycle[0] ?? name], `is in a cycle without a cap (${cycle.join(' -> ')}). ${fix}`),
    ];
  }
  return [];
}

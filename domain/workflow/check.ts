// What a schema cannot say about a workflow: how its settings go together.
import { messageOf } from '../common/text';
import { checkExpressions, nodesVisibleFrom } from './check-expressions';
import { checkGraph, checkNeeds, checkTargets } from './check-graph';
import {
  type AgentNode,
  allNodes,
  combines,
  type Definition,
  type EndNode,
  type GateNode,
  type GroupNode,
  hasBranches,
  haveNeeds,
  type Node,
  NOT_CHOICES,
  ON_CONFLICT,
  type Path,
  PICK,
  type Placed,
  publishes,
  routeOf,
} from './definition';
import { GATE_KEYS, GATE_TYPES } from './file';
import { atKey, suggest, type Finding } from './findings';
import { inputFault } from './inputs';
import { compileSchema } from './output-schema';
import { isApproval } from './trail';

export const MAX_NODES = 200;
export const MAX_NESTING = 8;

const ALTERNATIVES = new Intl.ListFormat('en-GB', { type: 'disjunction' });

/** A finding about one of a node's keys, or with an empty key about the node. */
type Fault = [key: string, message: string] | false | undefined;

export function checkDefinition(definition: Definition): Finding[] {
  const placed = allNodes(definition.nodes);
  const extra = placed[MAX_NODES];
  if (extra) {
    const message = `is past the limit of ${MAX_NODES} nodes. Move some into a workflow of their own.`;
    return [atKey(extra.path, message)];
  }

  return [
    ...checkDefaults(definition),
    ...bodiesOf(definition).flatMap((body) => checkGraph(...body)),
    ...placed.flatMap(({ node, path }) =>
      node.kind === 'workflow' && node.parallel ? checkNeeds(node.parallel, [...path, 'parallel']) : [],
    ),
    ...placed.flatMap((each) =>
      [...placementFaults(each), ...faultsOf(each, definition)]
        .filter((fault) => Array.isArray(fault))
        .map(([key, message]) => atKey(key ? [...each.path, key] : each.path, message)),
    ),
    ...checkExpressions(definition),
  ];
}

/** For a draft: the checks in which a missing setting causes no further finding. */
export function checkDraft(draft: Definition): Finding[] {
  return [...bodiesOf(draft).flatMap((body) => checkTargets(...body)), ...checkExpressions(draft)];
}

function bodiesOf({ nodes }: Definition): [Node[], Path][] {
  const inner = allNodes(nodes).flatMap(({ node, path }): [Node[], Path][] =>
    node.kind === 'workflow' && node.nodes ? [[node.nodes, [...path, 'nodes']]] : [],
  );
  return [[nodes, ['nodes']], ...inner];
}

/** What is allowed, and will not do what its author may expect. */
export function warningsOf({ nodes }: Definition): Finding[] {
  return allNodes(nodes).flatMap(({ node, path }): Finding[] => {
    if (node.kind !== 'workflow') return [];
    const impossible = {
      conflict: !merges(node),
      reject: !(typeof node.pick === 'object' && node.pick.human),
    };
    const message =
      "is never taken: only this node's own merge or pick has that outcome. One from deeper inside arrives as `failed`.";
    return (['conflict', 'reject'] as const)
      .filter((outcome) => impossible[outcome] && routeOf(node, outcome))
      .map((outcome) => atKey([...path, 'next', outcome], message));
  });
}

function merges(node: GroupNode): boolean {
  return keepsAllBranches(node) || hasTwoLevels(node);
}

function keepsAllBranches(node: GroupNode): boolean {
  return hasBranches(node) && (node.pick ?? 'merge') === 'merge';
}

/** The branches of `parallel` are then merged within each item, whatever is picked among the items. */
function hasTwoLevels({ each, parallel }: GroupNode): boolean {
  return each !== undefined && parallel !== undefined;
}

function checkDefaults({ inputs }: Definition): Finding[] {
  return Object.entries(inputs).flatMap(([name, declared]) => {
    const message = declared.default === undefined ? undefined : inputFault(declared, declared.default);
    return message ? [{ path: ['inputs', name, 'default'], message }] : [];
  });
}

function placementFaults({ node, path, within }: Placed): Fault[] {
  const isBranch = path.at(-2) === 'parallel' && path.length === 2 * within.length + 2;
  const group = within.at(-1);
  const reserved = [PICK, ON_CONFLICT, 'reject', ...NOT_CHOICES];
  return [
    within.length > MAX_NESTING && ['', `is nested more than ${MAX_NESTING} deep.`],
    isBranch &&
      node.routes.length > 0 && [
        'next',
        'has no meaning on a branch. For several steps, use `kind: workflow` with `nodes`.',
      ],
    isBranch && node.maxVisits !== undefined && ['maxVisits', 'has no meaning on a branch, which runs once.'],
    !isBranch &&
      node.needs && ['needs', 'goes only on a branch of `parallel`. In `nodes`, give the order with `next`.'],
    isBranch &&
      node.needs &&
      group &&
      !merges(group) && ['needs', 'goes only with branches that are merged, and `pick` keeps just one.'],
    isBranch && reserved.includes(node.name) && ['', 'is a reserved name. Give the branch another.'],
    publishes(node) &&
      within.some(hasBranches) && [
        'gitWorkflow',
        'would publish from a branch that may lose. Publish after the branches.',
      ],
  ];
}

function faultsOf(placed: Placed, definition: Definition): Fault[] {
  const { node } = placed;
  switch (node.kind) {
    case 'agent':
      return [
        ...(node.agent === 'command'
          ? only(node, ['model', 'reasoning', 'budget', 'fresh'], 'an agent that uses a model')
          : []),
        outputFault(node),
      ];
    case 'gate':
      return gateFaults(node, nodesVisibleFrom(definition, placed));
    case 'end':
      return endFaults(node, definition);
    case 'workflow':
      return groupFaults(node);
    case 'human':
      return [];
  }
}

function outputFault({ output }: AgentNode): Fault {
  try {
    if (output) compileSchema(output);
    return undefined;
  } catch (error) {
    return ['output', `is not a valid JSON Schema: ${messageOf(error)}`];
  }
}

function gateFaults(node: GateNode, visible: string[]): Fault[] {
  const { since, prove } = node;
  return [
    exactlyOne(node, GATE_KEYS),
    ...[...new Set(Object.values(GATE_TYPES).flat())].flatMap((setting) => {
      const keys = GATE_KEYS.filter((key) => GATE_TYPES[key].some((allowed) => allowed === setting));
      const names = ALTERNATIVES.format(keys.map((key) => `\`${key}\``));
      return given(node, keys).length > 0 ? [] : only(node, [setting], names);
    }),
    ...(given(node, ['protect', 'prove']).length > 0 ? [] : only(node, ['since'], '`protect` or `prove`')),
    quotedTrueFault('prove', prove),
    since !== undefined &&
      !visible.includes(since) && ['since', `names the unknown node "${since}". ${suggest(since, visible)}`],
  ];
}

function quotedTrueFault(key: string, value: unknown): Fault {
  const meansTrue = typeof value === 'string' && /^(true|yes|on)$/i.test(value);
  return meansTrue && [key, 'would be run as a command. Write true, without quotes.'];
}

function endFaults(node: EndNode, { nodes }: Definition): Fault[] {
  const requirable = allNodes(nodes).filter((other) => other.node.kind !== 'end' && !isHelper(other));
  return [
    ...(node.requires ?? []).map((name): Fault => {
      const message = requirementFault(name, requirable);
      return message !== undefined && ['requires', message];
    }),
    ...(publishes(node) ? [] : only(node, ['branch', 'title', 'draft'], '`gitWorkflow`')),
  ];
}

/** Verdicts are kept by name. So only nodes of one kind in different parallel branches may share a required name. */
function requirementFault(name: string, requirable: Placed[]): string | undefined {
  const named = requirable.filter(({ node }) => node.name === name);
  if (named.length === 0) {
    const known = requirable.map(({ node }) => node.name);
    return `names the unknown node "${name}". ${suggest(name, known)}`;
  }
  if (named.some(({ node }) => node.kind === 'human' && !node.choices.some(isApproval))) {
    return `names "${name}", which nobody can approve. Call its approving choice "approve".`;
  }
  const areTwins = (a: Placed, b: Placed): boolean =>
    a.node.kind === b.node.kind &&
    a.path[a.path.findIndex((step, index) => step !== b.path[index]) - 1] === 'parallel';
  const ambiguous = named.some((a) => named.some((b) => a !== b && !areTwins(a, b)));
  return ambiguous ? `names "${name}", and several nodes have that name. Rename all but one.` : undefined;
}

/** A group's picker or resolver. */
function isHelper({ path, within }: Placed): boolean {
  return within.length > 0 && [PICK, ON_CONFLICT].includes(String(path[2 * within.length]));
}

function groupFaults(node: GroupNode): Fault[] {
  const { pick, verify, onConflict, parallel } = node;
  const mergesCommits =
    (keepsAllBranches(node) && !combines(node)) || (hasTwoLevels(node) && !haveNeeds(parallel));
  return [
    exactlyOne(node, ['nodes', 'uses', 'parallel']),
    ...(node.uses ? [] : only(node, ['inputs'], '`uses`')),
    ...(hasBranches(node) ? [] : only(node, ['pick', 'concurrency'], '`parallel` or `each`')),
    ...(merges(node) ? [] : only(node, ['onConflict'], 'branches that are merged')),
    ...(keepsAllBranches(node) ? [] : only(node, ['verify'], 'branches that are merged')),
    onConflict &&
      merges(node) &&
      !mergesCommits && [
        'onConflict',
        'is never run: with `needs` or `verify`, a branch that clashes goes back to its own agent. Remove it.',
      ],
    quotedTrueFault('verify', verify),
    typeof verify === 'object' &&
      Object.keys(verify).length === 0 && ['verify', 'needs at least one command.'],
    typeof pick === 'object' &&
      !pick.human === !pick.judge && ['pick', 'needs exactly one of: human, judge.'],
  ];
}

function given<Settings>(node: Settings, keys: (keyof Settings & string)[]): string[] {
  return keys.filter((key) => node[key] !== undefined);
}

function exactlyOne<Settings>(node: Settings, keys: (keyof Settings & string)[]): Fault {
  const [first, second] = given(node, keys);
  if (!first) return ['', `needs one of: ${keys.join(', ')}.`];
  return second !== undefined && [second, `cannot be combined with \`${first}\`. Make two nodes of them.`];
}

function only<Settings>(node: Settings, keys: (keyof Settings & string)[], companion: string): Fault[] {
  return given(node, keys).map((key) => [key, `goes only with ${companion}. Remove it.`]);
}

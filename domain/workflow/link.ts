import { MAX_NESTING } from './check';
import {
  allNodes,
  type Definition,
  type GroupNode,
  hasBranches,
  linkedNodes,
  type NamedDefinition,
  publishes,
} from './definition';
import { isTemplate } from './expression';
import { type Finding, suggest } from './findings';
import { bindInputs, inputFault } from './inputs';

const MAX_LINKED_NODES = 2000;

/** The latest version of each of the workspace's workflows, by name. */
export type Library = Map<string, NamedDefinition>;

/** Gives each `uses` its own copy of the workflow that it names. The findings are about `definition`'s file. */
export function link<Root extends Definition>(
  definition: Root,
  library: Library,
): { linked: Root; findings: Finding[] } {
  let size = 0;

  const linkInto = (host: Definition, users: string[]): Finding[] =>
    allNodes(host.nodes).flatMap(({ node, path, within }) => {
      size++;
      if (node.kind !== 'workflow' || node.uses === undefined) return [];
      const faults = linkNode(node, node.uses, [...users, host.name], [...within, node].some(hasBranches));
      return faults.map((message) => ({ path: [...path, 'uses'], message }));
    });

  const linkNode = (node: GroupNode, name: string, users: string[], inBranch: boolean): string[] => {
    if (users.includes(name)) {
      return [`is recursive (${[...users, name].join(' -> ')}). Use a loop with \`maxVisits\` instead.`];
    }
    if (users.length > MAX_NESTING) return [`nests workflows more than ${MAX_NESTING} deep.`];
    if (size > MAX_LINKED_NODES) return [`brings the nodes of all used workflows past ${MAX_LINKED_NODES}.`];
    const saved = library.get(name);
    if (!saved) {
      return [
        `names the unknown workflow "${name}", which must be saved first. ${suggest(name, [...library.keys()])}`,
      ];
    }

    node.used = structuredClone(saved);
    const { errors } = bindInputs(saved.inputs, node.inputs ?? {}, (declared, value) =>
      isTemplate(value) ? undefined : inputFault(declared, value),
    );
    return [
      ...errors.map(({ field, message }) => `does not fit ${name}: ${field} ${message}`),
      ...linkInto(node.used, users)
        .slice(0, 1)
        .map(({ message }) => message),
      ...(inBranch && linkedNodes(node.used.nodes).some(publishes)
        ? ['would publish from a branch that may lose.']
        : []),
    ];
  };

  const linked = structuredClone(definition);
  return { linked, findings: linkInto(linked, []) };
}

// A workflow as boxes and arrows.
import { z } from 'zod';
import { shorten } from '../common/text';
import { dependentsAmong, type GroupNode, type Node, VERIFY } from './definition';
import { GATE_KEYS } from './file';

const Edge = z.object({ from: z.string(), to: z.string(), outcomes: z.array(z.string()) });

export interface WorkflowGraph {
  nodes: { name: string; kind: Node['kind']; summary: string; body?: WorkflowGraph }[];
  edges: z.infer<typeof Edge>[];
}

export const WorkflowGraph: z.ZodType<WorkflowGraph> = z
  .object({
    nodes: z.array(
      z.object({
        name: z.string(),
        kind: z.enum(['agent', 'gate', 'human', 'end', 'workflow']),
        summary: z.string(),
        body: z.any().meta({ $ref: '#/components/schemas/WorkflowGraph' }).optional(),
      }),
    ),
    edges: z.array(Edge),
  })
  .meta({ id: 'WorkflowGraph' });

export function graphOf(nodes: Node[]): WorkflowGraph {
  return {
    nodes: nodes.map((node) => ({
      name: node.name,
      kind: node.kind,
      summary: shorten(summaryOf(node).replace(/\s+/g, ' '), 100),
      body: node.kind === 'workflow' && !node.uses ? graphInside(node) : undefined,
    })),
    edges: [
      ...nodes.flatMap(({ name, routes }) =>
        [...new Set(routes.map(([, target]) => target))].map((to) => ({
          from: name,
          to,
          outcomes: routes.filter(([, target]) => target === to).map(([outcome]) => outcome),
        })),
      ),
      ...dependentsAmong(nodes).flatMap(({ key, needs }) =>
        needs.map((need) => ({ from: need, to: key, outcomes: ['succeeded'] })),
      ),
    ],
  };
}

/** A picker, a verification or a resolver of conflicts comes after every branch. */
function graphInside({ nodes, parallel, pick, onConflict, verify }: GroupNode): WorkflowGraph {
  const body = nodes ?? parallel ?? [];
  const picker = typeof pick === 'object' ? (pick.human ?? pick.judge) : undefined;
  const helper = picker ?? verifierOf(verify) ?? onConflict;
  if (!helper) return graphOf(body);

  const graph = graphOf([...body, helper]);
  const outcomes = [helper === onConflict ? 'conflict' : 'succeeded'];
  const needed = new Set(body.flatMap(({ needs = [] }) => needs));
  const joins = body
    .filter(({ name, routes }) => !needed.has(name) && !routes.some(([outcome]) => outcome === 'succeeded'))
    .map(({ name }) => ({ from: name, to: helper.name, outcomes }));
  return { ...graph, edges: [...graph.edges, ...joins] };
}

function verifierOf(verify: GroupNode['verify']): Node | undefined {
  if (verify === undefined) return undefined;
  const commands = typeof verify === 'object' ? Object.keys(verify).join(', ') : verify;
  return {
    kind: 'gate',
    name: VERIFY,
    routes: [],
    run: commands === true ? "the project's tests" : commands,
  };
}

function summaryOf(node: Node): string {
  switch (node.kind) {
    case 'agent':
      return node.prompt;
    case 'gate':
      return (
        node.run ??
        (node.prove && `proves with ${node.prove === true ? "the project's tests" : node.prove}`) ??
        node.if ??
        `waits for ${node.wait ?? node.signal ?? GATE_KEYS.filter((key) => key in node).join()}`
      );
    case 'human':
      return node.message ?? 'asks a person';
    case 'end':
      return node.message ?? `ends as ${node.status}`;
    case 'workflow':
      if (node.each === undefined) {
        return node.uses ? `uses ${node.uses}` : node.parallel ? 'in parallel' : '';
      }
      return `for each of ${typeof node.each === 'string' ? node.each : JSON.stringify(node.each)}`;
  }
}

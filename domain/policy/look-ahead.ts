// What can be told of a run before it has cost anything.
import { GitWorkflow } from '../publishing/publication';
import type { Run } from '../run/run';
import type { RunSpec } from '../run/spec';
import { type HumanNode, linkedNodes, type Node, PICK } from '../workflow/definition';
import { isTemplate } from '../workflow/expression';
import { isApproval } from '../workflow/trail';
import type { ReviewPolicy } from './policy';

/** False where an expression in a user's workflow decides. */
export function setsOutToPublish({ spec, input }: Pick<Run, 'spec' | 'input'>): boolean {
  if (spec.type === 'sandbox') return spec.gitWorkflow !== 'none';
  if (spec.type !== 'workflow') return spec.type === 'batch';
  if (spec.workflow && 'builtIn' in spec.workflow) return isPush(input.inputs?.gitWorkflow);
  return nodesIn(spec).some((node) => node.kind === 'end' && isPush(node.gitWorkflow));
}

/** The step that a workflow which publishes lacks, if there is one. */
export function missingStep(spec: RunSpec, policy: ReviewPolicy): string | undefined {
  if (spec.type !== 'workflow') return undefined;
  const nodes = nodesIn(spec);
  if (policy.requireProof && !nodes.some(provesAsProject)) {
    return 'a gate with `prove: true`, and without `env` or `services`';
  }
  const lacksApproval = policy.requireOtherApprover && !nodes.some(asksForApproval);
  return lacksApproval ? 'a human node with the choice `approve`' : undefined;
}

/** For each approval that the run will ask for, whom it names. Null is any member, and what an expression will name. */
export function approversAhead(run: Pick<Run, 'spec' | 'input'>): (string[] | null)[] {
  const { spec } = run;
  if (spec.type === 'batch') return [spec.approvers];
  if (spec.type !== 'workflow') return setsOutToPublish(run) ? [null] : [];
  return nodesIn(spec)
    .filter(asksForApproval)
    .map(({ approvers }) => (Array.isArray(approvers) && !approvers.some(isTemplate) ? approvers : null));
}

function nodesIn({ node }: Extract<RunSpec, { type: 'workflow' }>): Node[] {
  return linkedNodes([node]);
}

function isPush(gitWorkflow: unknown): boolean {
  return GitWorkflow.exclude(['none']).safeParse(gitWorkflow).success;
}

function provesAsProject(node: Node): boolean {
  if (node.kind === 'workflow') return node.verify === true;
  return node.kind === 'gate' && node.prove === true && !node.env && !node.services;
}

function asksForApproval(node: Node): node is HumanNode {
  return node.kind === 'human' && (node.name === PICK || node.choices.some(isApproval));
}

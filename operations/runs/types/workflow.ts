import { refuseFields } from '../../../domain/common/refusal';
import { shorten } from '../../../domain/common/text';
import { SourceSpec, WorkflowSpec } from '../../../domain/run/spec';
import { MAX_TITLE_LENGTH } from '../../../domain/task/task';
import { type GroupNode, identityOf } from '../../../domain/workflow/definition';
import { Evaluator, ExpressionError } from '../../../domain/workflow/expression';
import { Concurrency, MAX_ITEMS } from '../../../domain/workflow/file';
import { bindInputs, type Inputs } from '../../../domain/workflow/inputs';
import {
  type NodeContext,
  type ResolvedNode,
  settingOf,
  withinOutputLimit,
} from '../../../domain/workflow/node-settings';
import { PARENT, type RunType } from './type';

/** A group of nodes: a sequence, branches or a used workflow. */
export const workflow: RunType<'workflow'> = {
  enter: (node, context) => (node.kind === 'workflow' ? resolveGroup(node, context) : undefined),
  // Its nodes end it: see operations/workflows/advance.ts.
  ...PARENT,
  makesCommit: () => true,
};

function resolveGroup(node: GroupNode, { parent, evaluate }: NodeContext): ResolvedNode<WorkflowSpec> {
  const spec: WorkflowSpec = {
    type: 'workflow',
    title: parent.items ? shorten(`${parent.title}[${node.name}]`, MAX_TITLE_LENGTH) : node.name,
    ...SourceSpec.parse(parent),
    attachmentIds: parent.attachmentIds,
    overrides: parent.overrides,
    node,
    concurrency: settingOf(evaluate, 'concurrency', Concurrency, node.concurrency),
  };
  if (node.each !== undefined) return { spec: { ...spec, items: itemsOf(node.each, evaluate) } };
  if (!node.used) return { spec };

  const { inputs, errors } = bindInputs(node.used.inputs, evaluate.setting(node.inputs ?? {}) as Inputs);
  if (errors.length > 0) throw refuseFields('invalid', errors);
  return {
    spec: { ...spec, workflow: identityOf(node.used) },
    inputs: withinOutputLimit(inputs, 'The inputs are'),
  };
}

function itemsOf(each: string | unknown[], evaluate: Evaluator): unknown[] {
  const items = typeof each === 'string' ? evaluate.value(each) : evaluate.setting(each);
  if (!Array.isArray(items)) {
    throw new ExpressionError(`each must be a list, and is ${shorten(JSON.stringify(items), 100)}`);
  }
  if (items.length > MAX_ITEMS) {
    throw new ExpressionError(`each has ${items.length} items, and the limit is ${MAX_ITEMS}`);
  }
  return withinOutputLimit(items as unknown[], 'The items are');
}

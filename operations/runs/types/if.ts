import { failure } from '../../../domain/run/failure';
import { failedWith, SUCCEEDED } from '../../../domain/run/status';
import { ExpressionError } from '../../../domain/workflow/expression';
import { messageFrom } from '../../../domain/workflow/node-settings';
import { type RunType, STEP } from './type';

/** A gate that passes if an expression is true. */
export const condition: RunType<'if'> = {
  ...STEP,
  status: 'running',
  settlesOnEntry: true,

  enter(node, { evaluate }) {
    if (node.kind !== 'gate' || node.if === undefined) return undefined;
    const holds = evaluate.value(node.if);
    if (typeof holds !== 'boolean') {
      throw new ExpressionError(`\`${node.if}\` must be true or false, and is ${JSON.stringify(holds)}`);
    }
    const message = holds ? null : messageFrom(evaluate, node.message);
    return { spec: { type: 'if', title: node.name, expression: node.if, holds, message } };
  },

  settle({ spec }) {
    const message = spec.message ?? `\`${spec.expression}\` is false`;
    return spec.holds ? SUCCEEDED : { ...failedWith(failure('condition_false', message)), message };
  },
};

import { SUCCEEDED } from '../../../domain/run/status';
import { secondsOf } from '../../../domain/workflow/node-settings';
import { endAfter } from '../../../domain/workflow/step';
import { type RunType, STEP } from './type';

/** A gate that passes after a time. */
export const wait: RunType<'wait'> = {
  ...STEP,

  enter(node, { evaluate }) {
    if (node.kind !== 'gate' || node.wait === undefined) return undefined;
    return { spec: { type: 'wait', title: node.name, seconds: secondsOf(evaluate, 'wait', node.wait) ?? 0 } };
  },

  settle: (run) => endAfter(run, run.spec.seconds, SUCCEEDED),
};

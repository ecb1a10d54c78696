import { SUCCEEDED } from '../../../domain/run/status';
import { secondsOf } from '../../../domain/workflow/node-settings';
import { endAfter, timedOut } from '../../../domain/workflow/step';
import { takeSignal } from '../../../store/signals';
import { type RunType, STEP } from './type';

/** A gate that passes when an outside event is sent to its workflow. */
export const signal: RunType<'signal'> = {
  ...STEP,

  enter(node, { evaluate }) {
    if (node.kind !== 'gate' || node.signal === undefined) return undefined;
    const timeoutSeconds = secondsOf(evaluate, 'timeout', node.timeout);
    return { spec: { type: 'signal', title: node.name, signal: node.signal, timeoutSeconds } };
  },

  async settle(run, tx) {
    const { signal: name, timeoutSeconds } = run.spec;
    const sent = await takeSignal(tx, run, name);
    if (sent) return { ...SUCCEEDED, output: sent.body };
    return endAfter(run, timeoutSeconds, timedOut(`The signal ${name} did not come in time`));
  },
};

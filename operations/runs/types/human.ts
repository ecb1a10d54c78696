import { Approvers } from '../../../domain/workflow/file';
import { deadChoices } from '../../../domain/workflow/look-ahead';
import { messageFrom, secondsOf, settingOf } from '../../../domain/workflow/node-settings';
import { outcomeOf } from '../../../domain/workflow/routing';
import { endAfter, UNDECIDED } from '../../../domain/workflow/step';
import { afterHuman } from '../../../domain/workflow/trail';
import { type RunType, STEP } from './type';

/** A question to a person. A decision ends the run directly, so only the timeout is settled here. */
export const human: RunType<'human'> = {
  ...STEP,

  enter(node, { evaluate, candidates, groups, visits }) {
    if (node.kind !== 'human') return undefined;
    const choices = candidates ? [...candidates.map(({ key }) => key), 'reject'] : node.choices;
    const withheld = deadChoices(groups, node, visits);
    return {
      spec: {
        type: 'human',
        title: node.name,
        message: messageFrom(evaluate, node.message),
        choices: choices.filter((name) => !withheld.some(({ choice }) => choice === name)),
        withheld: withheld.length > 0 ? withheld : undefined,
        candidates,
        approvers: settingOf(evaluate, 'approvers', Approvers, node.approvers) ?? null,
        timeoutSeconds: secondsOf(evaluate, 'timeout', node.timeout),
      },
    };
  },

  settle: (run) => endAfter(run, run.spec.timeoutSeconds, UNDECIDED),

  extendTrail(trail, { nodeId, spec }, end) {
    const choices = [...spec.choices, ...(spec.withheld ?? []).map(({ choice }) => choice)];
    return afterHuman(trail, nodeId, end.commit, choices, outcomeOf(end));
  },
};

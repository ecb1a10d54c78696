// Whether a verdict of an earlier run still answers what a replay would ask.
import { isDeepStrictEqual } from 'node:util';
import type { RunSpec } from '../run/spec';
import { type GroupNode, linkedNodes, type Node, PICK } from './definition';
import { isTemplate } from './expression';

/** A person or a signal answers for a run with all of its inputs, whether the question names them or not. */
export function isAlwaysAskedAgain(node: Node, inputsChanged: boolean): boolean {
  return inputsChanged && (node.kind === 'human' || (node.kind === 'gate' && node.signal !== undefined));
}

/** Whether the node, or one inside it, gives a verdict that the replay's variables could alter. */
export function mayJudgeOtherwise(root: GroupNode, node: Node, inputsChanged: boolean): boolean {
  const required = linkedNodes([root]).flatMap((each) => (each.kind === 'end' && each.requires) || []);
  const judges = (each: Node): boolean =>
    each.kind === 'agent'
      ? each.name === PICK ||
        (each.readOnly === true && (each.output !== undefined || required.includes(each.name)))
      : each.kind === 'gate' || each.kind === 'human';
  return linkedNodes([node]).some(
    (each) =>
      isAlwaysAskedAgain(each, inputsChanged) ||
      (judges(each) && ('if' in each || isTemplate(JSON.stringify(each)))),
  );
}

export function asksTheSame(before: RunSpec, now: RunSpec): boolean {
  return isDeepStrictEqual(questionOf(before), questionOf(now));
}

/** Leaves out what a replay may override, such as the model and the limits. */
function questionOf(spec: RunSpec): unknown {
  switch (spec.type) {
    case 'sandbox':
      return [spec.prompt, spec.env];
    case 'proof':
      return [spec.command, spec.sandbox.env, spec.hunksSeconds];
    case 'human':
      return [spec.message, spec.approvers];
    case 'if':
      return spec.holds;
    case 'signal':
    case 'checks':
      return spec.type;
    default:
      return spec;
  }
}

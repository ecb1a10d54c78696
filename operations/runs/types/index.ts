import { Refusal } from '../../../domain/common/refusal';
import { RunFault } from '../../../domain/run/failure';
import type { Executor } from '../../../domain/run/orchestration';
import type { TypeName } from '../../../domain/run/stored';
import type { Node } from '../../../domain/workflow/definition';
import { ExpressionError } from '../../../domain/workflow/expression';
import type { NodeContext, ResolvedNode } from '../../../domain/workflow/node-settings';
import type { NewRun } from '../../../store/runs';
import { baseCheck } from './base-check';
import { batch } from './batch';
import { checks } from './checks';
import { combine } from './combine';
import { end } from './end';
import { human } from './human';
import { condition } from './if';
import { landing } from './landing';
import { proof } from './proof';
import { sandbox } from './sandbox';
import { signal } from './signal';
import type { RunType } from './type';
import { unresolved } from './unresolved';
import { wait } from './wait';
import { workflow } from './workflow';

const TYPES: { [Type in TypeName]: RunType<Type> } = {
  sandbox,
  workflow,
  batch,
  base_check: baseCheck,
  proof,
  combine,
  human,
  if: condition,
  wait,
  signal,
  checks,
  end,
  landing,
  unresolved,
};

export function typeOf<Type extends TypeName>({ type }: { type: Type }): RunType<Type> {
  return TYPES[type];
}

/** A run that reuses finished work needs no container: it only publishes. */
export function executorOf({ spec, reusedFromRunId }: Pick<NewRun, 'spec' | 'reusedFromRunId'>): Executor {
  if (typeOf(spec).hasChildren) return 'workflowRun';
  return typeOf(spec).holdsSlot && !reusedFromRunId ? 'agentRun' : 'stepRun';
}

/** Throws a `RunFault` if the node's expressions cannot be worked out. */
export function resolveNode(node: Node, context: NodeContext): ResolvedNode {
  try {
    for (const type of Object.values(TYPES)) {
      const resolved = type.enter(node, context);
      if (resolved) return resolved;
    }
  } catch (error) {
    const isUsersFault = error instanceof ExpressionError || error instanceof Refusal;
    throw isUsersFault ? new RunFault('expression_error', error.message) : error;
  }
  throw new RunFault('internal_error', `No type of run is made from the node ${node.name}`);
}

// What is needed to work out a node's settings as it is entered.
import type { z } from 'zod';
import type { Profile } from '../agent/profile';
import { durationSeconds } from '../common/duration';
import { jsonBytes } from '../common/json';
import { validate } from '../common/refusal';
import { formatBytes, shorten } from '../common/text';
import { RunFault } from '../run/failure';
import { RunSpec, type SandboxSpec, type WorkflowSpec } from '../run/spec';
import { MAX_OUTPUT_BYTES } from '../sandbox/limits';
import { MAX_TITLE_LENGTH } from '../task/task';
import type { GroupNode } from './definition';
import type { Evaluator } from './expression';
import { Duration } from './file';
import type { Inputs } from './inputs';
import type { Step } from './routing';

export interface NodeContext extends Pick<SandboxSpec, 'merge' | 'candidates'> {
  parent: WorkflowSpec;
  originCommit: string;
  /** The groups around the node, the root first. */
  groups: GroupNode[];
  /** How often each node of its body has been entered, this time included. */
  visits: Pick<Step, 'nodeId' | 'visit'>[];
  evaluate: Evaluator;
  profiles: Profile[];
  /** From a replay that starts at this node. */
  prompt?: string;
}

export interface ResolvedNode<Spec = RunSpec> {
  spec: Spec;
  /** For a node that `uses` a workflow. */
  inputs?: Inputs;
}

const MAX_MESSAGE_LENGTH = 10_000;

export function withinOutputLimit<Value>(value: Value, subject = 'The output is'): Value {
  if (jsonBytes(value) <= MAX_OUTPUT_BYTES) return value;
  throw new RunFault('output_too_large', `${subject} larger than ${formatBytes(MAX_OUTPUT_BYTES)}`);
}

export function settingOf<Value>(
  evaluate: Evaluator,
  key: string,
  schema: z.ZodType<Value>,
  given: unknown,
): Value | undefined {
  return given === undefined ? undefined : validate(schema, evaluate.setting(given), key);
}

export function secondsOf(evaluate: Evaluator, key: string, given: string | undefined): number | null {
  return durationSeconds(settingOf(evaluate, key, Duration, given) ?? '') ?? null;
}

export function messageFrom(evaluate: Evaluator, template: string | undefined): string | null {
  return template === undefined ? null : shorten(evaluate.text(template), MAX_MESSAGE_LENGTH);
}

export function titleFrom(evaluate: Evaluator, template: string | undefined): string | undefined {
  const line =
    template &&
    evaluate
      .text(template)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim();
  return line ? shorten(line, MAX_TITLE_LENGTH) : undefined;
}

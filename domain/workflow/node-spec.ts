// Works out a node's settings as it is entered.
import type { z } from 'zod';
import { AgentSettings } from '../agent/agent';
import { type AgentChoice, chooseAgent } from '../agent/choice';
import { durationSeconds } from '../common/duration';
import { RunFault } from '../run/failure';
import { jsonBytes } from '../common/json';
import { Limits, MAX_ENV_BYTES, MAX_OUTPUT_BYTES } from '../sandbox/limits';
import { type Profile, ProfileName } from '../agent/profile';
import { RefName } from '../project/project';
import { Refusal, refuseFields, validate } from '../common/refusal';
import { overridden } from '../run/derive-spec';
import { type Candidate, type RunSpec, type SandboxSpec, SourceSpec, type WorkflowSpec } from '../run/spec';
import { MAX_TITLE_LENGTH, TASK_DEFAULTS, TaskDefinition } from '../task/task';
import { formatBytes, shorten } from '../common/text';
import type { AgentNode, EndNode, GateNode, GroupNode, HumanNode, Node } from './definition';
import { type Evaluator, ExpressionError, isTemplate } from './expression';
import { Approvers, Concurrency, Duration, MAX_ITEMS } from './file';
import { bindInputs, type Inputs } from './inputs';
import type { OutputSchema } from './output-schema';

/** What a node is given by its place, beside its own settings. */
export interface Assignment extends Pick<SandboxSpec, 'merge' | 'candidates'> {
  /** From a replay that starts at this node. */
  prompt?: string;
}

export interface NodeContext extends Assignment {
  parent: WorkflowSpec;
  originCommit: string;
  evaluate: Evaluator;
  profiles: Profile[];
}

export interface ResolvedNode {
  spec: RunSpec;
  /** For a node that `uses` a workflow. */
  inputs?: Inputs;
}

const MAX_MESSAGE_LENGTH = 10_000;
const CHECKS_SECONDS = 2 * 3600;

export function resolveNode(node: Node, context: NodeContext): ResolvedNode {
  try {
    switch (node.kind) {
      case 'agent':
        return { spec: agentSpec(node, context) };
      case 'gate':
        return { spec: gateSpec(node, context) };
      case 'human':
        return { spec: humanSpec(node, context) };
      case 'end':
        return { spec: endSpec(node, context) };
      case 'workflow':
        return resolveGroup(node, context);
    }
  } catch (error) {
    if (error instanceof ExpressionError || error instanceof Refusal) {
      throw new RunFault('expression_error', error.message);
    }
    throw error;
  }
}

const NodeChoice = TaskDefinition.pick({
  agent: true,
  model: true,
  reasoning: true,
  budget: true,
  attachmentIds: true,
});

function agentSpec(node: AgentNode, context: NodeContext): SandboxSpec {
  const { evaluate, parent, profiles, merge, candidates } = context;
  const {
    agent = node.profile ? null : 'claude',
    model = null,
    reasoning = null,
    budget = {},
    attachmentIds = [],
  } = node;
  const own = validate(NodeChoice, evaluate.setting({ agent, model, reasoning, budget, attachmentIds }));
  const profileName = setting(evaluate, 'profile', ProfileName, node.profile);
  const profile = profileName ? findProfile(profiles, 'name', profileName) : null;
  const choice = chooseAgent({ ...own, limits: limitsOf(node, context) }, profile);
  if (choice.agent === 'command' && isTemplate(node.prompt)) {
    throw new ExpressionError(
      'The agent is `command`, so the prompt is a shell script and may hold no expression',
    );
  }

  const spec: SandboxSpec = {
    ...sandboxSpec(node, context),
    ...choice,
    title: titleOf(node.title && evaluate.text(node.title)) ?? node.name,
    prompt: validate(AgentSettings.shape.prompt, context.prompt ?? evaluate.text(node.prompt), 'prompt'),
    attachmentIds: [...new Set([...(parent.attachmentIds ?? []), ...own.attachmentIds])],
    readOnly: candidates ? true : node.readOnly,
    outputSchema: candidates ? verdictSchema(candidates) : node.output,
    merge,
    candidates,
  };
  if (spec.agent === 'command') return spec;
  const { prompt, ...overrides } = parent.overrides ?? {};
  return overridden(
    spec,
    overrides,
    overrides.profileId ? findProfile(profiles, 'id', overrides.profileId) : null,
  );
}

function findProfile(profiles: Profile[], key: 'id' | 'name', wanted: string): Profile {
  const profile = profiles.find((each) => each[key] === wanted);
  if (!profile) throw new ExpressionError(`There is no profile ${wanted}`);
  return profile;
}

function verdictSchema(candidates: Candidate[]): OutputSchema {
  const properties = { winner: { enum: candidates.map(({ key }) => key) }, reason: { type: 'string' } };
  return { type: 'object', properties, required: ['winner'] };
}

function limitsOf(node: AgentNode | GateNode, { parent, evaluate }: NodeContext): Partial<Limits> {
  const timeout = seconds(evaluate, 'timeout', node.timeout);
  const limits = {
    ...(evaluate.setting(node.limits ?? {}) as object),
    ...(timeout !== null && { timeoutSeconds: Math.ceil(timeout) }),
    ...parent.overrides?.limits,
  };
  return validate(Limits.partial(), limits, 'limits');
}

function sandboxSpec(
  node: AgentNode | GateNode,
  { parent, evaluate }: NodeContext,
): Omit<SandboxSpec, keyof AgentChoice | 'prompt'> {
  const env = Object.entries(node.env ?? {}).map(([name, value]) => {
    const filled = typeof value === 'string' ? evaluate.text(value) : value;
    if (Buffer.byteLength(typeof filled === 'string' ? filled : '') <= MAX_ENV_BYTES) {
      return [name, filled] as const;
    }
    throw new ExpressionError(
      `env.${name} is larger than the ${formatBytes(MAX_ENV_BYTES)} that a variable holds; read $RUNTREE_FEEDBACK instead`,
    );
  });
  return {
    type: 'sandbox',
    title: node.name,
    ...SourceSpec.parse(parent),
    services: { ...parent.services, ...node.services },
    attachmentIds: [],
    gitWorkflow: 'none',
    env: Object.fromEntries(env),
  };
}

function gateSpec(node: GateNode, context: NodeContext): RunSpec {
  const { evaluate } = context;
  const title = node.name;
  if (node.run !== undefined) {
    const protect = node.protect && { paths: node.protect, since: protectedSince(node, context) };
    const choice = chooseAgent({ ...TASK_DEFAULTS, agent: 'command', limits: limitsOf(node, context) }, null);
    return { ...sandboxSpec(node, context), ...choice, prompt: node.run, readOnly: true, protect };
  }
  if (node.signal !== undefined) {
    return {
      type: 'signal',
      title,
      signal: node.signal,
      timeoutSeconds: seconds(evaluate, 'timeout', node.timeout),
    };
  }
  if (node.checks) {
    return {
      type: 'checks',
      title,
      timeoutSeconds: seconds(evaluate, 'timeout', node.timeout) ?? CHECKS_SECONDS,
    };
  }
  if (node.if === undefined) {
    return { type: 'wait', title, seconds: seconds(evaluate, 'wait', node.wait) ?? 0 };
  }

  const holds = evaluate.value(node.if);
  if (typeof holds !== 'boolean') {
    throw new ExpressionError(`\`${node.if}\` must be true or false, and is ${JSON.stringify(holds)}`);
  }
  return {
    type: 'if',
    title,
    expression: node.if,
    holds,
    message: holds ? null : messageOf(evaluate, node.message),
  };
}

function protectedSince({ since }: GateNode, { evaluate, originCommit }: NodeContext): string {
  const commit = since === undefined ? originCommit : evaluate.value(`nodes["${since}"].commit`);
  if (typeof commit !== 'string') throw new ExpressionError(`since: ${since ?? ''} has not run yet`);
  return commit;
}

function humanSpec(node: HumanNode, { evaluate, candidates }: NodeContext): RunSpec {
  return {
    type: 'human',
    title: node.name,
    message: messageOf(evaluate, node.message),
    choices: candidates ? [...candidates.map(({ key }) => key), 'reject'] : node.choices,
    candidates,
    approvers: setting(evaluate, 'approvers', Approvers, node.approvers) ?? null,
    timeoutSeconds: seconds(evaluate, 'timeout', node.timeout),
  };
}

function endSpec(
  { name, status, message, output = null, requires, gitWorkflow, branch, title, draft }: EndNode,
  { evaluate }: NodeContext,
): RunSpec {
  const filled = withinOutputLimit(evaluate.setting(output));
  return {
    type: 'end',
    title: name,
    status,
    message: messageOf(evaluate, message),
    output: filled,
    requires,
    gitWorkflow,
    branch: setting(evaluate, 'branch', RefName, branch),
    pullRequestTitle: titleOf(title && evaluate.text(title)),
    draft,
  };
}

function resolveGroup(node: GroupNode, { parent, evaluate }: NodeContext): ResolvedNode {
  const spec: WorkflowSpec = {
    type: 'workflow',
    title: parent.items ? shorten(`${parent.title}[${node.name}]`, MAX_TITLE_LENGTH) : node.name,
    ...SourceSpec.parse(parent),
    attachmentIds: parent.attachmentIds,
    overrides: parent.overrides,
    node,
    concurrency: setting(evaluate, 'concurrency', Concurrency, node.concurrency),
  };
  if (node.each !== undefined) return { spec: { ...spec, items: itemsOf(node.each, evaluate) } };
  if (!node.used) return { spec };

  const { id, name, version } = node.used;
  const { inputs, errors } = bindInputs(node.used.inputs, evaluate.setting(node.inputs ?? {}) as Inputs);
  if (errors.length > 0) throw refuseFields('invalid', errors);
  return {
    spec: { ...spec, workflow: { id, name, version } },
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

export function withinOutputLimit<Value>(value: Value, subject = 'The output is'): Value {
  if (jsonBytes(value) <= MAX_OUTPUT_BYTES) return value;
  throw new RunFault('output_too_large', `${subject} larger than ${formatBytes(MAX_OUTPUT_BYTES)}`);
}

function setting<Value>(
  evaluate: Evaluator,
  key: string,
  schema: z.ZodType<Value>,
  given: unknown,
): Value | undefined {
  return given === undefined ? undefined : validate(schema, evaluate.setting(given), key);
}

function seconds(evaluate: Evaluator, key: string, given: string | undefined): number | null {
  return durationSeconds(setting(evaluate, key, Duration, given) ?? '') ?? null;
}

function messageOf(evaluate: Evaluator, template: string | undefined): string | null {
  return template === undefined ? null : shorten(evaluate.text(template), MAX_MESSAGE_LENGTH);
}

function titleOf(text: string | undefined): string | undefined {
  const line = text?.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line ? shorten(line, MAX_TITLE_LENGTH) : undefined;
}

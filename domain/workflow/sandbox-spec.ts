// The settings of the nodes that run in a sandbox: an agent, or a gate's command.
import { AgentSettings } from '../agent/agent';
import { type AgentChoice, chooseAgent } from '../agent/choice';
import { type Profile, ProfileName } from '../agent/profile';
import { pick } from '../common/pick';
import { validate } from '../common/refusal';
import { formatBytes } from '../common/text';
import { overridden } from '../run/derive-spec';
import { type Candidate, type ProofSpec, type SandboxSpec, SourceSpec } from '../run/spec';
import { Limits, MAX_ENV_BYTES } from '../sandbox/limits';
import { TASK_DEFAULTS, TaskDefinition } from '../task/task';
import type { AgentNode, GateNode } from './definition';
import { ExpressionError, isTemplate } from './expression';
import { type NodeContext, secondsOf, settingOf, titleFrom } from './node-settings';
import type { OutputSchema } from './output-schema';

const NodeChoice = TaskDefinition.pick({
  agent: true,
  model: true,
  reasoning: true,
  budget: true,
  attachmentIds: true,
});

export function agentSpec(node: AgentNode, context: NodeContext): SandboxSpec {
  const { evaluate, parent, profiles, merge, candidates } = context;
  const {
    agent = node.profile ? null : 'claude',
    model = null,
    reasoning = null,
    budget = {},
    attachmentIds = [],
  } = node;
  const own = validate(NodeChoice, evaluate.setting({ agent, model, reasoning, budget, attachmentIds }));
  const profileName = settingOf(evaluate, 'profile', ProfileName, node.profile);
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
    title: titleFrom(evaluate, node.title) ?? node.name,
    prompt: validate(AgentSettings.shape.prompt, context.prompt ?? evaluate.text(node.prompt), 'prompt'),
    attachmentIds: [...new Set([...(parent.attachmentIds ?? []), ...own.attachmentIds])],
    readOnly: candidates ? true : node.readOnly,
    outputSchema: candidates ? verdictSchema(candidates) : node.output,
    merge,
    candidates,
  };
  if (spec.agent === 'command') return spec;
  const { prompt, ...overrides } = parent.overrides ?? {};
  const otherProfile = overrides.profileId ? findProfile(profiles, 'id', overrides.profileId) : null;
  return overridden(spec, overrides, otherProfile);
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
  const timeout = secondsOf(evaluate, 'timeout', node.timeout);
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

export function commandSpec(node: GateNode, script: string, context: NodeContext): SandboxSpec {
  return { ...gateSandbox(node, context), prompt: script };
}

export function proofSpec(node: GateNode, prove: string | true, context: NodeContext): ProofSpec {
  const item = context.parent.batchItem;
  return {
    type: 'proof',
    title: node.name,
    command: prove === true ? null : prove,
    require: node.require ?? [],
    hunksSeconds: secondsOf(context.evaluate, 'hunks', node.hunks),
    since: comparedCommit(node, context),
    sandbox: gateSandbox(node, context),
    ...(item && pick(item, 'verify', 'mayFail', 'since')),
  };
}

function gateSandbox(node: GateNode, context: NodeContext): Omit<SandboxSpec, 'prompt'> {
  const protect = node.protect && { paths: node.protect, since: comparedCommit(node, context) };
  const choice = chooseAgent({ ...TASK_DEFAULTS, agent: 'command', limits: limitsOf(node, context) }, null);
  return { ...sandboxSpec(node, context), ...choice, readOnly: true, protect };
}

function comparedCommit({ since }: GateNode, { evaluate, originCommit }: NodeContext): string {
  if (since === undefined) return originCommit;
  const commit = evaluate.value(`nodes["${since}"].commit`);
  if (typeof commit !== 'string') throw new ExpressionError(`since: ${since} has not run yet`);
  return commit;
}

// The shape of a workflow file. Editors get it as a JSON Schema.
import { z } from 'zod';
import { AgentName, AgentSettings, Reasoning } from '../agent/agent';
import { ProfileName } from '../agent/profile';
import { DURATION, durationSeconds } from '../common/duration';
import { document, KB, line } from '../common/text';
import { plainMessage } from '../common/wording';
import { RefName } from '../project/project';
import { Requirement } from '../proof/output';
import { GitWorkflow } from '../publishing/publication';
import { Priority } from '../run/queue';
import { Services, Variables, Verify } from '../sandbox/environment';
import { Limits } from '../sandbox/limits';
import { TaskDefinition } from '../task/task';
import { Budget, Usd } from '../usage/budget';
import { jsonSchemaOf } from '../yaml/read';
import { Pattern } from './protect';

export const MAX_ITEMS = 1000;
const YEAR_SECONDS = 366 * 86_400;

export const Name = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,63}$/, 'must start with a letter, and hold only letters, digits, _ and -');
export const WorkflowName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,99}$/, 'must hold only letters, digits, ., _ and -');

export const Duration = z
  .string('must be a duration with a unit, such as 90s, 30m or 3d')
  .regex(DURATION, { error: 'must be a duration with a unit, such as 90s, 30m or 3d', abort: true })
  .refine((text) => (durationSeconds(text) ?? 0) <= YEAR_SECONDS, 'must be at most a year');

export const Concurrency = z.int().min(1).max(MAX_ITEMS);
export const Message = document(64 * KB);
export const Approvers = z.array(line(200)).min(1);
const Expression = document(10 * KB).regex(/\S/, 'must not be empty');

/** A setting that may instead be worked out when its node starts. */
function templated<Setting extends z.ZodType>(setting: Setting): z.ZodUnion<readonly [Setting, z.ZodString]> {
  return z.union([setting, z.string().regex(/\$\{\{/, { abort: true })], {
    error: ({ input }) => setting.safeParse(input, { error: plainMessage }).error?.issues[0]?.message,
  });
}

const Target = z.string('needs the name of the node to go to');

const flow = {
  needs: z
    .array(Name, 'must be a list of names, such as [schema, api]')
    .optional()
    .describe('On a branch of `parallel`: the branches that it starts on top of'),
  next: z
    .union([Target, z.record(z.string().regex(/^[A-Za-z][\w -]{0,63}$/), Target)], {
      error: 'needs the name of a node, or a map from each outcome to the name of a node',
    })
    .optional()
    .describe('Where success goes, or a map from outcomes to nodes'),
  maxVisits: z
    .int()
    .min(1)
    .max(10_000)
    .optional()
    .describe('Entering the node once more takes its `exhausted` route'),
  retry: z
    .union(
      [
        z.int().min(0).max(9).describe('How many more tries'),
        z.strictObject({
          attempts: z.int().min(1).max(10).describe('Tries in all, with the first'),
          backoff: Duration.optional().describe(
            'The wait before the second try; it doubles each time. Default 10s',
          ),
          on: z
            .array(z.enum(['error', 'outage', 'failed', 'timeout']))
            .min(1)
            .optional()
            .describe('Default: [error]'),
        }),
      ],
      'must be a number of further tries up to 9, or { attempts, backoff, on }',
    )
    .optional(),
};

const sandbox = {
  env: Variables.optional(),
  services: Services.optional().describe("Beside the project's, or in place of those with the same names"),
  timeout: templated(Duration).optional(),
  limits: z
    .strictObject(
      Object.fromEntries(
        Object.entries(Limits.shape).map(([name, limit]) => [name, templated(limit).optional()]),
      ),
    )
    .optional(),
};

const AgentNode = z.strictObject({
  kind: z.literal('agent'),
  ...flow,
  ...sandbox,
  agent: templated(AgentName).optional().describe("Default: the profile's, or claude"),
  profile: templated(ProfileName).optional(),
  prompt: AgentSettings.shape.prompt,
  title: TaskDefinition.shape.title.optional(),
  model: templated(AgentSettings.shape.model).optional(),
  reasoning: templated(Reasoning).optional(),
  budget: z
    .strictObject({ usd: templated(Usd).optional(), tokens: templated(Budget.shape.tokens).optional() })
    .optional()
    .describe('For each try'),
  fresh: z
    .boolean()
    .optional()
    .describe('Begins a new conversation at each visit, instead of continuing the last'),
  attachmentIds: templated(AgentSettings.shape.attachmentIds).optional(),
  output: z.record(z.string(), z.unknown()).optional().describe('A JSON Schema for the answer'),
  readOnly: z.boolean().optional().describe('Discards its changes'),
});

const GateNode = z.strictObject({
  kind: z.literal('gate'),
  ...flow,
  ...sandbox,
  run: AgentSettings.shape.prompt.optional().describe('A bash script; exit code 0 passes'),
  prove: z
    .union([z.literal(true), AgentSettings.shape.prompt], 'must be true, or the command that runs the tests')
    .optional()
    .describe("Runs tests on the old code and the new. `true`: the project's `verify`, with its `test`"),
  require: z
    .array(Requirement, 'must be a list, such as [noticed, oldTestsPass]')
    .optional()
    .describe('For prove: the findings that must be true'),
  hunks: templated(Duration).optional().describe('For prove: how long to try the tests without each hunk'),
  protect: z
    .array(Pattern)
    .min(1)
    .optional()
    .describe('Fails the gate if the work changed these paths. New tests may be added'),
  since: Name.optional().describe('For protect and prove: compare with the commit that this node left'),
  if: Expression.optional(),
  message: Message.optional(),
  wait: templated(Duration).optional(),
  signal: Name.optional().describe('The name of an outside event'),
  checks: z
    .literal(true, 'must be true')
    .optional()
    .describe("Waits for the forge's CI on the published commit"),
});

/** A gate has exactly one of these keys, and may have the settings listed beside it. */
export const GATE_TYPES = {
  run: ['protect', 'env', 'limits', 'services', 'timeout'],
  prove: ['require', 'hunks', 'protect', 'env', 'limits', 'services', 'timeout'],
  if: ['message'],
  wait: [],
  signal: ['timeout'],
  checks: ['timeout'],
} satisfies Partial<Record<keyof FileGate, (keyof FileGate)[]>>;
export const GATE_KEYS = Object.keys(GATE_TYPES) as (keyof typeof GATE_TYPES)[];

const HumanNode = z.strictObject({
  kind: z.literal('human'),
  ...flow,
  message: Message.optional(),
  timeout: templated(Duration).optional(),
  approvers: templated(Approvers).optional().describe('Who may decide. Default: anyone in the workspace'),
});

const EndNode = z.strictObject({
  kind: z.literal('end'),
  status: z.enum(['succeeded', 'failed', 'cancelled']).default('succeeded'),
  message: Message.optional(),
  output: z.unknown().optional(),
  requires: z.array(Name).optional().describe('Exactly which nodes must have passed on its commit'),
  gitWorkflow: templated(GitWorkflow).default('none'),
  branch: templated(RefName).optional().describe('Default: runtree/ and a name from the title'),
  title: TaskDefinition.shape.title.optional().describe("The pull request's"),
  draft: templated(z.boolean()).optional(),
  needs: flow.needs,
  retry: flow.retry,
});

const HelperAgent = AgentNode.omit({
  needs: true,
  next: true,
  maxVisits: true,
  output: true,
  readOnly: true,
  fresh: true,
}).extend({
  kind: AgentNode.shape.kind.default('agent'),
});
const Picker = HumanNode.omit({ needs: true, next: true, maxVisits: true }).extend({
  kind: HumanNode.shape.kind.default('human'),
});

const GroupNode = z.strictObject({
  kind: z.literal('workflow'),
  ...flow,
  get nodes(): z.ZodOptional<typeof Nodes> {
    return Nodes.optional();
  },
  get parallel(): z.ZodOptional<typeof Nodes> {
    return Nodes.optional();
  },
  uses: WorkflowName.optional(),
  inputs: z.record(Name, z.unknown()).optional(),
  each: z
    .union(
      [Expression, z.array(z.unknown()).max(MAX_ITEMS)],
      `must be an expression, or a list of at most ${MAX_ITEMS}`,
    )
    .optional(),
  concurrency: templated(Concurrency).optional(),
  pick: z
    .union(
      [
        z.enum(['merge', 'first']),
        z.strictObject({ human: Picker.optional(), judge: HelperAgent.optional() }),
      ],
      'must be merge, first, { human: … } or { judge: … }',
    )
    .optional(),
  onConflict: HelperAgent.optional(),
  verify: z
    .union(
      [z.literal(true), Verify.valueType, Verify],
      'must be true, a command, or a map from names to commands',
    )
    .optional()
    .describe(
      "Tests the branches together, and sends back one that is to blame. `true`: the project's `verify`",
    ),
});

export type FileAgent = z.infer<typeof AgentNode>;
export type FileGate = z.infer<typeof GateNode>;
export type FileHuman = z.infer<typeof HumanNode>;
export type FileEnd = z.infer<typeof EndNode>;
export type FileGroup = z.infer<typeof GroupNode>;
export type FileNode = FileAgent | FileGate | FileHuman | FileEnd | FileGroup;
export interface FileNodes {
  [name: string]: FileNode;
}

const Nodes: z.ZodType<FileNodes> = z
  .record(
    Name,
    z.discriminatedUnion(
      'kind',
      [AgentNode, GateNode, HumanNode, EndNode, GroupNode],
      'needs a kind: agent, gate, human, end or workflow',
    ),
    { error: (issue) => (issue.code === 'invalid_type' ? 'must be a map from names to nodes' : undefined) },
  )
  .refine((nodes) => Object.keys(nodes).length > 0, 'needs at least one node');

export const InputDeclaration = z.strictObject({
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array', 'object']).default('string'),
  description: Message.optional(),
  default: z.unknown().optional().describe('Without one, the input is required'),
  enum: z
    .array(z.union([z.string(), z.number()]))
    .min(1)
    .optional(),
});
export type InputDeclarations = Record<string, z.infer<typeof InputDeclaration>>;

export const WorkflowFile = z.strictObject({
  name: WorkflowName,
  description: Message.optional(),
  inputs: z.record(Name, InputDeclaration).default({}),
  budget: z.strictObject({ usd: Usd }).optional().describe('For all runs of the tree together'),
  priority: Priority.optional().describe('In the queue, unless the start names another. Default: normal'),
  nodes: Nodes.describe('The first node is the start'),
});
export type WorkflowFile = z.infer<typeof WorkflowFile>;

export function workflowJsonSchema(): object {
  return jsonSchemaOf(WorkflowFile, 'Runtree workflow');
}

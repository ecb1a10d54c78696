// What Runtree ran and who decided, for one commit. Whatever shows a person the evidence reads it from here.
import { z } from 'zod';
import { Artifact, ArtifactList } from '../artifact/artifact';
import { Item } from '../batch/batch';
import { CommitId, Id, Timestamp } from '../common/shapes';
import { ReviewPolicy } from '../policy/policy';
import { Finding, ProofOutput } from '../proof/output';
import { Run } from '../run/run';

export const GateEntry = z.object({
  runId: Id,
  name: z.string(),
  type: z.enum(['prove', 'run', 'checks']),
  verdict: z
    .enum(['passed', 'failed', 'timeout', 'error', 'cancelled', 'unverified'])
    .describe('unverified: it had no command to run, or all are red on the base too'),
  commands: z.array(z.object({ name: z.string(), command: z.string(), passed: z.boolean().nullable() })),
  image: z.string().nullable(),
  proof: ProofOutput.optional().describe("A prove gate's output"),
});
export type GateEntry = z.infer<typeof GateEntry>;

export const DecisionEntry = z.object({
  runId: Id,
  name: z.string(),
  by: z.string().nullable().describe('Null if nobody decided in time'),
  choice: z.string(),
  approves: z.boolean(),
  at: Timestamp,
});
export type DecisionEntry = z.infer<typeof DecisionEntry>;

const CommitReceipt = z.object({
  runId: Id,
  commit: CommitId,
  tree: CommitId.nullable().describe('Null for a commit that Runtree did not make, or that release 0.1 did'),
  originCommit: CommitId,
  verdict: z
    .enum(['verified', 'failed', 'unverified'])
    .describe('verified: a gate ran commands on this commit, and every such gate passed'),
  findings: z.array(Finding).describe('Of all gates, the worst first'),
  gates: z.array(GateEntry).describe('The latest run of each gate on this commit'),
  approvers: z.array(z.string()),
  decisions: z.array(DecisionEntry),
  policy: ReviewPolicy.nullable().describe(
    'The review policy that the commit met as it was pushed. Null until then, or if there was none',
  ),
  defaults: z
    .array(z.object({ question: z.string(), answer: z.string() }))
    .describe("The agents' questions that nobody answered, with the defaults that were taken"),
  artifacts: z.array(z.object({ ...Artifact.shape, runId: Id, source: ArtifactList.shape.source })),
  models: z.array(z.string()).describe('Those that the gateway saw called'),
  ...Run.pick({ totalCostUsd: true, unpricedRuns: true }).shape,
  claim: z.string().nullable().describe('What the agent says of its work. Nothing checks it'),
});

/** An item of a round, as it was proven alone. */
export const ItemEntry = z.object({
  ...Item.pick({ key: true, title: true, issue: true }).shape,
  ...CommitReceipt.pick({
    runId: true,
    commit: true,
    verdict: true,
    findings: true,
    gates: true,
    claim: true,
  }).shape,
  costUsd: z.number().describe('Of all its runs'),
});
export type ItemEntry = z.infer<typeof ItemEntry>;

export const Receipt = CommitReceipt.extend({
  items: z
    .array(ItemEntry)
    .optional()
    .describe('For a round of a batch, whose `gates` verified them together'),
  waived: z
    .array(z.object({ command: z.string(), by: z.string() }))
    .optional()
    .describe('For such a round: the commands that are unverified, and who let it land without them'),
}).meta({ id: 'Receipt' });
export type Receipt = z.infer<typeof Receipt>;

/** Only such a gate counts towards the verdict. The forge shows its own CI. */
export function ranCommands({ type, verdict }: GateEntry): boolean {
  return type !== 'checks' && verdict !== 'unverified';
}

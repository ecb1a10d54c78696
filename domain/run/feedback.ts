import { z } from 'zod';
import type { Revision } from '../publishing/publication';
import { QuotedComment } from '../review/comment';

const NodeReport = z.object({
  node: z.string(),
  outcome: z.string(),
  message: z.string().nullable().describe("The node's message, or its failure's"),
  comment: z.string().nullable(),
  comments: z.array(QuotedComment).optional().describe("A person's comments on lines"),
  output: z.unknown(),
  logTail: z.string(),
  failedTests: z
    .array(z.object({ name: z.string(), file: z.string().nullable(), message: z.string() }))
    .optional()
    .describe("The first of those that failed, where a test runner's report or log names them"),
  failedTestCount: z.int().optional(),
});
export type NodeReport = z.infer<typeof NodeReport>;

/** How the node before ended. `failed` are the reports of a workflow node's failed children, at any depth. */
export const Feedback = NodeReport.extend({ failed: z.array(NodeReport) });
export type Feedback = z.infer<typeof Feedback>;

/** What the agent is told, in the shape in which it hears of any gate or person. */
export function feedbackOf({ cause, text }: Revision): Feedback {
  const report = {
    review: { node: 'The review of the pull request', outcome: 'rework', message: null, comment: text },
    checks: { node: "The forge's CI", outcome: 'failed', message: text, comment: null },
  }[cause];
  return { ...report, output: null, logTail: '', failed: [] };
}

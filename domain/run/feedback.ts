import { z } from 'zod';
import type { Revision } from '../publishing/publication';
import { QuotedComment } from '../review/comment';
import type { SentBack } from '../workflow/combination';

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
export const Feedback = NodeReport.extend({
  failed: z.array(NodeReport),
  mergesBase: z.literal(true).optional().describe('The agent begins in a merge of the base branch'),
});
export type Feedback = z.infer<typeof Feedback>;

const NO_RUN = { message: null, comment: null, output: null, logTail: '', failed: [] };

/** What the agent is told, in the shape in which it hears of any gate or person. */
export function feedbackOf({ cause, text }: Revision): Feedback {
  const report = {
    review: { node: 'The review of the pull request', outcome: 'rework', comment: text },
    checks: { node: "The forge's CI", outcome: 'failed', message: text },
    base: { node: 'The check on the new base', outcome: 'failed', message: text, mergesBase: true as const },
  }[cause];
  return { ...NO_RUN, ...report };
}

export function feedbackOfClash({ conflicts }: SentBack): Feedback {
  return { ...NO_RUN, node: 'clash', outcome: 'conflict', output: { files: conflicts } };
}

export function feedbackOfMessage(text: string, comments: QuotedComment[] = []): Feedback {
  return { ...NO_RUN, node: 'The review', outcome: 'rework', comment: text || null, comments };
}

import { z } from 'zod';

const NodeReport = z.object({
  node: z.string(),
  outcome: z.string(),
  message: z.string().nullable().describe("The node's message, or its failure's"),
  comment: z.string().nullable(),
  output: z.unknown(),
  logTail: z.string(),
});
export type NodeReport = z.infer<typeof NodeReport>;

/** How the node before ended. `failed` are the reports of a workflow node's failed children, at any depth. */
export const Feedback = NodeReport.extend({ failed: z.array(NodeReport) });
export type Feedback = z.infer<typeof Feedback>;

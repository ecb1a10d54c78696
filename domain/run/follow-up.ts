import { z } from 'zod';
import { CommitId, Id } from '../common/shapes';

/** Marks a workflow run that sends an agent of an earlier one back to work. */
export const WorkflowFollowUp = z.object({
  prompt: z.string(),
  agentRunId: Id.describe('The agent run whose conversation it continues'),
  resumes: z.boolean().describe('False for a replay that begins at another node than that agent'),
  branchCommit: CommitId.optional().describe(
    "Where the agent's branch was never merged or picked: the work of that branch",
  ),
});
export type WorkflowFollowUp = z.infer<typeof WorkflowFollowUp>;

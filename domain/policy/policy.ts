// What a project asks of all work before it is published, whatever a task or a workflow says.
import { z } from 'zod';
import { pick } from '../common/pick';

export const ReviewPolicy = z.object({
  requireOtherApprover: z
    .boolean()
    .describe('Whether work is published only with the approval of somebody who did not start it'),
  requireProof: z
    .boolean()
    .describe("Whether work is published only once it has passed a proof with the project's own commands"),
});
export type ReviewPolicy = z.infer<typeof ReviewPolicy>;

export const NO_POLICY: ReviewPolicy = { requireOtherApprover: false, requireProof: false };

export function policyOf(project: ReviewPolicy): ReviewPolicy {
  return pick(project, 'requireOtherApprover', 'requireProof');
}

export function hasPolicy({ requireOtherApprover, requireProof }: ReviewPolicy): boolean {
  return requireOtherApprover || requireProof;
}

/** What it asks for, as part of a sentence. Empty if it asks for nothing. */
export function describePolicy({ requireOtherApprover, requireProof }: ReviewPolicy): string {
  return [
    requireProof && 'a passed proof',
    requireOtherApprover && 'the approval of somebody who did not start the work',
  ]
    .filter(Boolean)
    .join(' and ');
}

// The workflows that a repository holds in .runtree/workflows.
import { z } from 'zod';
import { FieldError } from '../common/refusal';
import { CommitId } from '../common/shapes';
import { Workflow, WorkflowRunInput } from '../workflow/saved';
import { Consent } from './consent';

export const WORKFLOWS_FOLDER = '.runtree/workflows';
export const MAX_REPO_WORKFLOWS = 100;

export const RepoWorkflow = Workflow.pick({ inputs: true, source: true, publishes: true, warnings: true })
  .extend({
    name: z.string().describe("Its `name`, or the file's if that cannot be read"),
    path: z.string(),
    commit: CommitId,
    description: z.string().nullable(),
    errors: z.array(FieldError).describe('With any, it cannot be started'),
    needsConsent: Consent.describe('What it names and no admin has allowed. Until then it cannot be started'),
  })
  .meta({ id: 'RepoWorkflow' });
export type RepoWorkflow = z.infer<typeof RepoWorkflow>;

export const RepoWorkflowRunInput = WorkflowRunInput.omit({ projectId: true }).meta({
  id: 'RepoWorkflowRunInput',
});
export type RepoWorkflowRunInput = z.infer<typeof RepoWorkflowRunInput>;

/** The file's name without its ending. Undefined for a file that is no workflow. */
export function workflowFileName(path: string): string | undefined {
  return /^\.runtree\/workflows\/([^/]+)\.ya?ml$/.exec(path)?.[1];
}

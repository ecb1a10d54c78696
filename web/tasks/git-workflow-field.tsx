import type { ReactNode } from 'react';
import type { TaskDefinition } from '../../domain/task/task';
import { SelectField } from '../forms/fields';

type GitSettings = Pick<TaskDefinition, 'gitWorkflow' | 'draft'>;

/** A task's `gitWorkflow` and `draft`, as one choice. */
export type GitChoice = GitSettings['gitWorkflow'] | 'draft';

export const GIT_CHOICES: Record<GitChoice, string> = {
  none: 'Keep the work as a diff',
  branch: 'Push a branch',
  pull_request: 'Open a pull request',
  draft: 'Open a draft pull request',
};

export function gitChoiceOf({ gitWorkflow, draft }: GitSettings): GitChoice {
  return gitWorkflow === 'pull_request' && draft ? 'draft' : gitWorkflow;
}

export function readGitChoice(choice: GitChoice): GitSettings {
  return { gitWorkflow: choice === 'draft' ? 'pull_request' : choice, draft: choice === 'draft' };
}

export function GitWorkflowField({
  name = 'gitWorkflow',
  without,
}: {
  name?: string;
  without?: GitChoice;
}): ReactNode {
  const options = Object.entries(GIT_CHOICES).map(([value, label]) => ({ value, label }));
  return (
    <SelectField
      name={name}
      label="Git workflow"
      options={options.filter(({ value }) => value !== without)}
    />
  );
}

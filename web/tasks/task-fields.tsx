import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import type { TaskDefinition } from '../../domain/task/task';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { MoreFields, SelectField, TextArea, TextField } from '../forms/fields';
import { ProfileAndAgentFields } from './agent-fields';
import { AttachmentsField } from './attachments';
import { GitWorkflowField } from './git-workflow-field';
import { IssueField } from './issue-field';
import { BudgetFields, LimitFields } from './limit-fields';
import { PriorityField } from './priority-field';
import type { TaskValues } from './task-values';

export function TaskFields({
  task,
  fixedProjectId,
  isChange = false,
}: {
  task: TaskDefinition;
  fixedProjectId?: string;
  /** For the built-in workflow, which is no task. */
  isChange?: boolean;
}): ReactNode {
  const projects = useProjects().optionsWith(fixedProjectId);
  const profileId = useWatch<TaskValues, 'profileId'>({ name: 'profileId' });
  const hasIssue = useWatch<TaskValues, 'issueChoice'>({ name: 'issueChoice' }) !== '';
  const needsPrompt = !(isChange && hasIssue);
  const profile = useQuery(queries.profiles()).data?.find(({ id }) => id === profileId);
  return (
    <>
      <div className="grid gap-4 sm:grid-cols-[1fr_2fr]">
        <SelectField name="projectId" label="Project" disabled={Boolean(fixedProjectId)} options={projects} />
        <TextField name="title" label="Title" placeholder="The prompt's first line" />
      </div>
      <TextArea
        name="prompt"
        label="Prompt"
        rows={6}
        placeholder={needsPrompt ? 'What should the agent do?' : 'Resolve the issue.'}
        required={needsPrompt}
        autoFocus
      />
      <AttachmentsField />
      <ProfileAndAgentFields />
      <IssueField />
      {isChange ? <GitWorkflowField key="change" name="onceApproved" /> : <GitWorkflowField />}
      <MoreFields title="More settings">
        <TextField
          name="ref"
          label="Start from"
          placeholder={task.snapshotId ? 'The uploaded checkout' : "The project's base branch"}
          hint="A branch, tag or full commit id."
        />
        <PriorityField />
        <BudgetFields inherited={profile?.budget} />
        <LimitFields inherited={profile?.limits} />
        {!isChange && <TextArea name="notes" label="Notes" hint="For people. The agent does not see them." />}
      </MoreFields>
    </>
  );
}

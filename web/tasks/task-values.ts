// A task as its form holds it.
import { shorten } from '../../domain/common/text';
import {
  MAX_TITLE_LENGTH,
  type Task,
  TASK_DEFAULTS,
  type TaskDefinition,
  type TaskInput,
} from '../../domain/task/task';
import { numbersOf, type NumberTexts, orNull, type Texts, textsOf } from '../forms/values';
import { type GitChoice, gitChoiceOf, readGitChoice } from './git-workflow-field';
import { type IssueValues, issueValues, readIssue } from './issue-field';

export type TaskValues = IssueValues &
  Texts<
    Pick<
      Task,
      'projectId' | 'title' | 'prompt' | 'profileId' | 'agent' | 'model' | 'reasoning' | 'ref' | 'notes'
    >
  > &
  Pick<Task, 'attachmentIds'> & { gitWorkflow: GitChoice; limits: NumberTexts; budget: NumberTexts };

export const BLANK_TASK: TaskDefinition = { ...TASK_DEFAULTS, title: '', prompt: '' };

export function valuesOf(task: TaskDefinition, projectId: string): TaskValues {
  const { title, prompt, attachmentIds } = task;
  return {
    ...{ projectId, title, prompt, attachmentIds },
    profileId: task.profileId ?? '',
    agent: task.agent ?? '',
    model: task.model ?? '',
    reasoning: task.reasoning ?? '',
    ref: task.ref ?? '',
    notes: task.notes ?? '',
    limits: textsOf(task.limits),
    budget: textsOf(task.budget),
    gitWorkflow: gitChoiceOf(task),
    ...issueValues(task.issue),
  };
}

export function bodyOf(values: TaskValues, task: TaskDefinition): TaskInput {
  const { projectId, prompt, attachmentIds } = values;
  const firstLine = prompt.trim().split('\n', 1).join('').replace(/\s+/g, ' ');
  return {
    ...{ projectId, prompt, attachmentIds },
    title: orNull(values.title) ?? shorten(firstLine, MAX_TITLE_LENGTH / 2),
    profileId: orNull(values.profileId),
    agent: orNull(values.agent),
    model: orNull(values.model),
    reasoning: orNull(values.reasoning),
    ref: orNull(values.ref),
    // A task starts from a ref or from an uploaded checkout, never from both.
    snapshotId: values.ref.trim() ? null : task.snapshotId,
    notes: orNull(values.notes),
    limits: numbersOf(values.limits),
    budget: numbersOf(values.budget),
    ...readGitChoice(values.gitWorkflow),
    issue: readIssue(values),
    parentTaskId: task.parentTaskId,
  };
}

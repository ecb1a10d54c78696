// A task as its form holds it.
import type { RepoWorkflowRunInput } from '../../domain/environment/workflows';
import {
  hasDerivedTitle,
  type Task,
  TASK_DEFAULTS,
  type TaskChanges,
  type TaskDefinition,
  type TaskInput,
  titleOf,
} from '../../domain/task/task';
import type { AgentOverrides } from '../../domain/workflow/saved';
import { changedFields, numbersOf, type NumberTexts, orNull, type Texts, textsOf } from '../forms/values';
import { type GitChoice, gitChoiceOf, readGitChoice } from './git-workflow-field';
import { type IssueValues, issueValues, readIssue } from './issue-field';

export type TaskValues = IssueValues &
  Texts<
    Pick<
      Task,
      'projectId' | 'title' | 'prompt' | 'profileId' | 'agent' | 'model' | 'reasoning' | 'ref' | 'notes'
    >
  > &
  Pick<Task, 'attachmentIds' | 'priority'> & {
    gitWorkflow: GitChoice;
    limits: NumberTexts;
    budget: NumberTexts;
  };

export const BLANK_TASK: TaskDefinition = { ...TASK_DEFAULTS, title: '', prompt: '' };

export function valuesOf(task: TaskDefinition, projectId: string): TaskValues {
  const { prompt, attachmentIds, priority } = task;
  return {
    ...{ projectId, prompt, attachmentIds, priority },
    title: hasDerivedTitle(task) ? '' : task.title,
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
  const { projectId, prompt, attachmentIds, priority } = values;
  return {
    ...{ projectId, prompt, attachmentIds, priority },
    title: orNull(values.title) ?? titleOf(prompt),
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

/** The built-in workflow has a git workflow of its own, since its default differs from a task's. */
export type StartValues = TaskValues & { onceApproved: GitChoice };

export function changeBodyOf(values: StartValues): RepoWorkflowRunInput {
  const { prompt, attachmentIds } = values;
  return {
    inputs: { prompt, ...readGitChoice(values.onceApproved) },
    title: orNull(values.title) ?? undefined,
    issue: readIssue(values) ?? undefined,
    attachmentIds,
    priority: values.priority,
    overrides: { ...overridesOf(values), limits: numbersOf(values.limits) },
    ref: orNull(values.ref),
    snapshotId: null,
  };
}

export type OverrideValues = Pick<TaskValues, 'profileId' | 'agent' | 'model' | 'reasoning' | 'budget'>;

/** Only what was chosen. */
export function overridesOf({ profileId, agent, model, reasoning, budget }: OverrideValues): AgentOverrides {
  const caps = numbersOf(budget);
  return {
    profileId: orNull(profileId) ?? undefined,
    agent: orNull(agent) ?? undefined,
    model: orNull(model) ?? undefined,
    reasoning: orNull(reasoning) ?? undefined,
    budget: Object.keys(caps).length > 0 ? caps : undefined,
  };
}

/** A title that was not edited is left to the server, which knows whether it still follows the prompt. */
export function changesOf(values: TaskValues, initial: TaskValues, task: TaskDefinition): TaskChanges {
  const body = bodyOf(values, task);
  const title = values.title === initial.title ? undefined : body.title;
  const saved = bodyOf(valuesOf(task, values.projectId), task);
  return { ...changedFields(body, bodyOf(initial, task), saved), title };
}

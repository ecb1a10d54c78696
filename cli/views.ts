// What the lists and `show` print of each thing.
import type { RuntreeClient } from '../client';
import { commentsOf, describeComments } from '../domain/review/comment';
import { describeLeftAside, type LeftAside } from '../domain/run/left-aside';
import { describeWait } from '../domain/run/queue';
import { describeChanges, type Run } from '../domain/run/run';
import { shownStatus } from '../domain/run/shown-status';
import { type Budget, describeTokens, formatUsd } from '../domain/usage/budget';
import { itemsOf } from '../domain/environment/consent';
import type { WorkflowIdentity } from '../domain/workflow/definition';
import { FORGE_NAMES } from '../domain/forge/forge';
import { credentialName, locateForge } from '../domain/forge/location';
import { describePolicy } from '../domain/policy/policy';
import type { Profile } from '../domain/agent/profile';
import { type Project, projectLabel } from '../domain/project/project';
import { nameOfOutcome } from '../domain/run/candidates';
import type { Task } from '../domain/task/task';
import { counted, shorten } from '../domain/common/text';
import { type Columns, renderList } from './listing';
import { printable, type Paint } from './output';
import { ago, details, formatTotalCost, paintStatus, renderFailure, runDuration, shortId } from './render';

const SHOWN_TEXT_LENGTH = 2000;

export const PROJECT_COLUMNS: Columns<Project> = {
  PROJECT: shortId,
  NAME: projectLabel,
  BRANCH: ({ baseBranch }) => baseBranch ?? '(default)',
  CREDENTIAL: (project) => credentialName(project) ?? '-',
  REPOSITORY: ({ repoUrl }) => repoUrl,
};

export const PROFILE_COLUMNS: Columns<Profile> = {
  NAME: ({ name }) => name,
  AGENT: describeAgent,
  KEY: ({ credential }) => credential ?? '(default)',
  BUDGET: ({ budget }) => describeBudget(budget) || '-',
  'ON LIMIT': ({ onLimit }) => onLimit?.action ?? 'fail',
};

export const TASK_COLUMNS: Columns<Task> = {
  TASK: shortId,
  STATUS: (task, paint) => paintStatus(shownStatus(task), paint),
  RUNS: ({ attempt }) => String(attempt),
  AGENT: ({ agent }) => agent ?? '(profile)',
  CREATED: ({ createdAt }) => ago(createdAt),
  TITLE: ({ title }) => title,
};

export const RUN_COLUMNS: Columns<Run> = {
  RUN: shortId,
  STATUS: (run, paint) =>
    paintStatus(shownStatus(run), paint) +
    (run.failure ? ` (${run.failure.code})` : '') +
    (run.queue ? ` (place ${run.queue.place})` : ''),
  ATTEMPT: ({ attempt }) => String(attempt),
  CREATED: ({ createdAt }) => ago(createdAt),
  TIME: runDuration,
  COST: (run) => (run.finishedAt || run.totalCostUsd ? formatTotalCost(run) : '-'),
  TITLE: ({ title }) => title,
};

export function describeProject(project: Project, paint: Paint): string {
  const { author, setup, monthlyBudgetUsd } = project;
  const forge = locateForge(project);
  return details(paint, {
    Project: project.id,
    Name: projectLabel(project),
    Archived: project.archivedAt,
    Repository: project.repoUrl,
    Branch: project.baseBranch ?? "the remote's default",
    Credential: credentialName(project),
    Forge:
      forge &&
      `${FORGE_NAMES[forge.kind]} at ${forge.apiUrl}, with ${'app' in forge ? 'its app' : forge.secret}`,
    Author: author && `${author.name} <${author.email}>`,
    Image: project.image ?? 'by what is in the repository',
    Setup: setup === null ? 'by the repository' : excerpt(setup) || 'none',
    Verify:
      project.verify &&
      (excerpt(
        Object.entries(project.verify)
          .map((entry) => entry.join(': '))
          .join('\n'),
      ) ||
        'none'),
    'Publishing needs': describePolicy(project),
    Services: Object.entries(project.services)
      .map(([name, { image }]) => `${name} (${image})`)
      .join(', '),
    Hosts: project.allowedHosts.join(', '),
    'Its files may name': itemsOf({
      secrets: project.allowedSecrets,
      hosts: [],
      images: project.allowedImages,
    }).join(', '),
    'This month':
      formatUsd(project.spentThisMonthUsd) + (monthlyBudgetUsd ? ` of ${formatUsd(monthlyBudgetUsd)}` : ''),
  });
}

function describeWorkflow(workflow: WorkflowIdentity): string {
  if ('builtIn' in workflow) return `${workflow.name}, built in`;
  const origin =
    'id' in workflow
      ? `version ${workflow.version}`
      : `from ${printable(workflow.path)} of ${workflow.commit.slice(0, 8)}`;
  return `${workflow.name}, ${origin}`;
}

export function describeRun(run: Run, project: Project, paint: Paint): string {
  const { spec, failure } = run;
  return details(paint, {
    Run: run.id,
    Title: run.title,
    Status: paintStatus(shownStatus(run), paint),
    Failure: failure && renderFailure(failure, paint),
    Queue: run.queue && describeWait(run.queue),
    Priority: run.priority !== 'normal' && run.priority,
    Warning: run.warning && printable(run.warning),
    Project: project.name,
    Task: run.taskId && `${run.taskId}, attempt ${run.attempt}`,
    'Follows up': run.followUpOfRunId,
    'Continued in': run.continuedInRunId,
    'Replay of': run.replayOfRunId !== run.followUpOfRunId && run.replayOfRunId,
    'Reused from': run.reusedFromRunId,
    'Part of': run.parentRunId && `${run.rootRunId}, as ${run.nodeId ?? ''}`,
    Workflow: spec.type === 'workflow' && spec.workflow && describeWorkflow(spec.workflow),
    Inputs: run.input.inputs && excerpt(JSON.stringify(run.input.inputs)),
    Agent: spec.type === 'sandbox' && describeAgent(spec),
    Profile: spec.type === 'sandbox' && spec.profile?.name,
    Image: run.image && `${run.image}: ${printable(run.imageReason ?? '')}`,
    Decision: run.decidedBy && `${printable(nameOfOutcome(run) ?? '')}, by ${run.decidedBy}`,
    Comment: run.comment && excerpt(run.comment),
    'Line comments': excerpt(describeComments(commentsOf(run))),
    Source:
      'repoUrl' in spec &&
      run.originCommit &&
      `${run.originCommit} of ${spec.snapshotId ? 'an uploaded checkout' : spec.repoUrl}`,
    Commit: run.commit,
    Branch: run.branch,
    'Pull request': run.pullRequest && printable(run.pullRequest.url),
    Changes: run.changes && describeChanges(run.changes),
    Created: `${run.createdAt} (${ago(run.createdAt)})`,
    Time: run.startedAt && runDuration(run),
    Cost: run.startedAt && formatTotalCost(run),
    Usage: run.usage.calls > 0 && `${counted(run.usage.calls, 'call')}, ${describeTokens(run.usage)}`,
    Budget: spec.type === 'sandbox' && describeBudget(spec.budget),
    Prompt: spec.type === 'sandbox' && excerpt(spec.prompt),
    Message: excerpt(run.message ?? (spec.type === 'human' ? spec.message : null) ?? ''),
    Output:
      run.output !== null &&
      run.kind !== 'human' &&
      excerpt(typeof run.output === 'string' ? run.output : JSON.stringify(run.output)),
  });
}

export function describeTask(
  task: Task,
  project: Project,
  runs: Run[],
  subtasks: Task[],
  paint: Paint,
): string {
  const fields = {
    Task: task.id,
    Title: task.title,
    Status: paintStatus(shownStatus(task), paint),
    Archived: task.archivedAt,
    Project: project.name,
    Parent: task.parentTaskId,
    Agent: describeAgent(task),
    Profile: task.profileId,
    Budget: describeBudget(task.budget),
    Priority: task.priority !== 'normal' && task.priority,
    Source: task.snapshotId ? 'an uploaded checkout' : task.ref,
    Issue: task.issue && (task.issue.url ?? `#${String(task.issue.number)}`),
    'Git workflow': task.gitWorkflow !== 'none' && task.gitWorkflow + (task.draft ? ', as a draft' : ''),
    Branch: task.branch,
    Attached: task.attachmentIds.length > 0 && counted(task.attachmentIds.length, 'file'),
    Notes: task.notes && excerpt(task.notes),
    Prompt: excerpt(task.prompt),
  };
  const lists = [
    runs.length > 0 && renderList(runs, RUN_COLUMNS, paint),
    subtasks.length > 0 && `Subtasks\n${renderList(subtasks, TASK_COLUMNS, paint)}`,
  ];
  return [details(paint, fields), ...lists].filter(Boolean).join('\n\n');
}

function describeAgent({ agent, model, reasoning }: Pick<Task, 'agent' | 'model' | 'reasoning'>): string {
  return [agent, model, reasoning && `${reasoning} reasoning`].filter(Boolean).join(', ');
}

function describeBudget({ usd, tokens }: Budget): string {
  return [usd && formatUsd(usd), tokens && `${tokens} tokens`].filter(Boolean).join(' or ');
}

function excerpt(text: string): string {
  return printable(shorten(text, SHOWN_TEXT_LENGTH));
}

/** Lines to put after a run or a question. Empty if nothing was left aside. */
export async function renderLeftAside(client: RuntreeClient, run: Run): Promise<string> {
  const { items } = await client.leftAside(run.id);
  return items.map((aside) => `\n  Left aside. ${printable(describeWithCommand(aside))}`).join('');
}

/** With the command that prints its patch, if it has one. */
function describeWithCommand(aside: LeftAside): string {
  const command = `runtree diff ${shortId({ id: aside.runId })} --aside ${aside.number}`;
  return `${describeLeftAside(aside)}.${aside.changes.files > 0 ? ` Fetch it with \`${command}\`.` : ''}`;
}

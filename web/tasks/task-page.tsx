import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { shownStatus } from '../../domain/run/shown-status';
import type { Task } from '../../domain/task/task';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { capitalize, formatBudget, formatCost, shortId } from '../format';
import { Breadcrumbs, Crumb } from '../ui/breadcrumbs';
import { Code } from '../ui/code';
import { Facts } from '../ui/facts';
import { DetailHeading, Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { StatusBadge } from '../ui/status';
import { Tag } from '../ui/tag';
import { Ago } from '../ui/time';
import { ActiveRunsNotice, useActiveRuns } from './active-runs';
import { AttachmentChip } from './attachments';
import { GIT_CHOICES, gitChoiceOf } from './git-workflow-field';
import { IssueLink } from './issue-link';
import { TaskActions } from './task-actions';
import { RunHistory, Subtasks } from './task-lists';
import { TaskNotes } from './task-notes';
import { useAgentNames } from './use-agent-names';

export function TaskPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useQuery(queries.task(id));
  return (
    <Loaded query={query}>
      {(task) => (
        <div key={task.id}>
          <TaskHeader task={task} />
          <div className="grid gap-x-10 gap-y-6 py-5 gutter xl:grid-cols-[minmax(0,1fr)_18rem]">
            <div className="min-w-0 space-y-6">
              <ActiveRunsNotice task={task} />
              <Section title="Prompt">
                <Code value={task.prompt} />
                <div className="flex flex-wrap gap-2 empty:hidden">
                  {task.attachmentIds.map((attachmentId) => (
                    <AttachmentChip key={attachmentId} id={attachmentId} />
                  ))}
                </div>
              </Section>
              <RunHistory task={task} />
              {!task.workflowRunId && <Subtasks task={task} />}
            </div>
            {!task.workflowRunId && <TaskNotes task={task} />}
          </div>
        </div>
      )}
    </Loaded>
  );
}

function TaskHeader({ task }: { task: Task }): ReactNode {
  const { labelOf } = useProjects();
  const { profile, agent } = useAgentNames(task);
  const oldestActive = useActiveRuns(task.id).at(-1);
  const { data: parent } = useQuery({
    ...queries.task(task.parentTaskId ?? ''),
    enabled: task.parentTaskId !== null,
  });
  return (
    <header className="border-b pt-2.5 pb-4 gutter">
      <Breadcrumbs>
        <Crumb to="/tasks">Tasks</Crumb>
        {parent && <Crumb to={`/tasks/${parent.id}`}>{parent.title}</Crumb>}
        <span className="font-mono">{shortId(task.id)}</span>
      </Breadcrumbs>
      <DetailHeading title={task.title} actions={<TaskActions task={task} />}>
        <StatusBadge status={oldestActive?.status ?? shownStatus(task)} />
        {task.archivedAt && <Tag>archived</Tag>}
      </DetailHeading>
      <Facts
        layout="row"
        facts={{
          Project: labelOf(task.projectId),
          Profile: profile,
          Agent: agent,
          Model: task.model,
          Reasoning: task.reasoning,
          'Starts from': task.ref ?? (task.snapshotId && 'An uploaded checkout'),
          Cost: task.attempt > 0 && formatCost(task),
          Budget: formatBudget(task.budget),
          Priority: task.priority !== 'normal' && capitalize(task.priority),
          Issue: task.issue && <IssueLink {...task.issue} />,
          'Git workflow': task.gitWorkflow !== 'none' && GIT_CHOICES[gitChoiceOf(task)],
          Branch: task.branch && <code className="font-mono text-xs">{task.branch}</code>,
          Created: <Ago at={task.createdAt} />,
        }}
      />
    </header>
  );
}

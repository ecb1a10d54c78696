import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Task } from '../../domain/task';
import { counted } from '../../domain/text';
import { useProjects } from '../data/use-projects';
import { StatusIcon } from '../ui/status';
import { Tag } from '../ui/tag';
import { Ago } from '../ui/time';
import { useAgentNames } from './use-agent-names';

export function TaskRow({ task }: { task: Task }): ReactNode {
  const { nameOf } = useProjects();
  const { profile, agent } = useAgentNames(task);
  return (
    <Link to={`/tasks/${task.id}`} className="flex h-10 items-center gap-3 border-b gutter hover:bg-hover/60">
      <span className="flex min-w-0 flex-1 items-center gap-2">
        <StatusIcon status={task.status} />
        <span className="truncate font-medium">{task.title}</span>
        {task.issue?.number && <Tag>#{task.issue.number}</Tag>}
        {task.parentTaskId && <Tag>subtask</Tag>}
      </span>
      <span className="w-32 truncate text-muted @max-xl:hidden">{nameOf(task.projectId)}</span>
      <span className="w-32 truncate text-muted @max-3xl:hidden">{profile ?? agent}</span>
      <span className="w-16 text-right text-muted tabular-nums @max-md:hidden">
        {counted(task.attempt, 'run')}
      </span>
      <span className="w-18 text-right text-muted tabular-nums">
        <Ago at={task.startedAt ?? task.createdAt} />
      </span>
    </Link>
  );
}

import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { shownStatus } from '../../domain/run/shown-status';
import type { Task } from '../../domain/task/task';
import { useProjects } from '../data/use-projects';
import { formatCost } from '../format';
import { Cells, ColumnHeads } from '../ui/columns';
import { StatusIcon } from '../ui/status';
import { Tag } from '../ui/tag';
import { Ago } from '../ui/time';
import { useAgentNames } from './use-agent-names';

const COLUMNS = {
  project: 'w-32 truncate @max-xl:hidden',
  agent: 'w-32 truncate @max-3xl:hidden',
  runs: 'w-12 text-right @max-md:hidden',
  cost: 'w-18 text-right whitespace-nowrap',
  latest: 'w-18 text-right',
};

export function TaskColumns(): ReactNode {
  return <ColumnHeads first="Task" columns={COLUMNS} />;
}

export function TaskRow({ task }: { task: Task }): ReactNode {
  const { nameOf } = useProjects();
  const { profile, agent } = useAgentNames(task);
  return (
    <Link to={`/tasks/${task.id}`} className="flex h-10 items-center gap-3 border-b gutter hover:bg-hover/60">
      <span className="flex min-w-0 flex-1 items-center gap-2">
        <StatusIcon status={shownStatus(task)} />
        <span className="truncate font-medium">{task.title}</span>
        {task.issue?.number && <Tag>#{task.issue.number}</Tag>}
        {task.parentTaskId && <Tag>subtask</Tag>}
      </span>
      <Cells
        columns={COLUMNS}
        cells={{
          project: nameOf(task.projectId),
          agent: profile ?? agent,
          runs: task.attempt,
          cost: formatCost(task),
          latest: <Ago at={task.startedAt ?? task.createdAt} />,
        }}
      />
    </Link>
  );
}

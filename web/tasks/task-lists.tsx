import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Task } from '../../domain/task/task';
import { queries } from '../data/queries';
import { HandOverButton } from '../handover/hand-over-button';
import { FailureNotice } from '../run/failure-notice';
import { ReviewNotice } from '../run/review-notice';
import { MoreButton } from '../ui/more-button';
import { Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { AttemptColumns, AttemptRow, describeOrigin } from './attempt-row';
import { NewTaskButton } from './task-dialog';
import { TaskColumns, TaskRow } from './task-row';

const LIST = '@container overflow-clip card *:px-3! *:last:border-b-0';

export function RunHistory({ task }: { task: Task }): ReactNode {
  const query = useInfiniteQuery(queries.runs({ taskId: task.id }));
  const latest = query.data?.[0];
  return (
    <>
      {latest?.failure && (
        <Section title={`Latest attempt: #${latest.attempt} · ${describeOrigin(latest, query.data ?? [])}`}>
          <FailureNotice run={latest} />
        </Section>
      )}
      {latest && <ReviewNotice run={latest} />}
      <Section title="Run history">
        <Loaded query={query}>
          {(runs) =>
            runs.length === 0 ? (
              <p className="text-muted">It has not run yet.</p>
            ) : (
              <div className={LIST}>
                <AttemptColumns />
                {runs.map((run) => (
                  <AttemptRow key={run.id} run={run} history={runs} taskPrompt={task.prompt} />
                ))}
                <MoreButton query={query} />
              </div>
            )
          }
        </Loaded>
      </Section>
    </>
  );
}

export function Subtasks({ task }: { task: Task }): ReactNode {
  const query = useInfiniteQuery(queries.tasks({ parentTaskId: task.id }));
  const actions = (
    <div className="flex gap-1">
      {Boolean(query.data?.length) && <HandOverButton label="Run as a batch" tone="quiet" parent={task} />}
      <NewTaskButton label="New subtask" tone="quiet" parent={task} />
    </div>
  );
  return (
    <Section title="Subtasks" action={actions}>
      <Loaded query={query}>
        {(subtasks) =>
          subtasks.length === 0 ? (
            <p className="text-muted">None yet.</p>
          ) : (
            <div className={LIST}>
              <TaskColumns />
              {subtasks.map((subtask) => (
                <TaskRow key={subtask.id} task={subtask} />
              ))}
              <MoreButton query={query} />
            </div>
          )
        }
      </Loaded>
    </Section>
  );
}

import { useQuery } from '@tanstack/react-query';
import { FolderGit2, Pencil, Plus } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { useLocalStorage } from 'usehooks-ts';
import { type AgentName, AGENTS } from '../../domain/agent/agent';
import { DEFAULT_SECRETS } from '../../domain/agent/provider';
import type { Secret } from '../../domain/secret/secret';
import type { Task } from '../../domain/task/task';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { DialogForm } from '../forms/form';
import { changedFields } from '../forms/values';
import { useOpenRun } from '../run/use-open-run';
import { ProjectButton } from '../settings/project-dialog';
import type { ButtonProps } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { Empty, Loaded } from '../ui/states';
import { useMay } from '../ui/use-may';
import { MODEL_AGENTS } from './agent-fields';
import { TaskFields } from './task-fields';
import { BLANK_TASK, bodyOf, type TaskValues, valuesOf } from './task-values';

type NewTaskProps = Pick<ButtonProps, 'tone'> & { label?: string; parent?: Task };

export function NewTaskButton({ label = 'New task', tone = 'primary', parent }: NewTaskProps): ReactNode {
  const secrets = useQuery({ ...queries.secrets(), enabled: useMay('member') });
  return (
    <DialogButton
      wide
      button={{ icon: Plus, tone, children: label }}
      title={parent ? `New subtask of ${parent.title}` : 'New task'}
    >
      {() => (
        <Loaded query={secrets}>
          {(stored) => <NewTaskForm parent={parent} agent={agentWithKey(stored)} />}
        </Loaded>
      )}
    </DialogButton>
  );
}

function agentWithKey(secrets: Secret[]): AgentName {
  const hasKey = (agent: AgentName): boolean =>
    !AGENTS[agent].needsModel &&
    AGENTS[agent].providers.some((provider) =>
      secrets.some(({ name }) => DEFAULT_SECRETS[provider].includes(name)),
    );
  return MODEL_AGENTS.find(hasKey) ?? 'claude';
}

function NewTaskForm({ parent, agent }: { parent?: Task; agent: AgentName }): ReactNode {
  const openRun = useOpenRun();
  const { active } = useProjects();
  const [lastProjectId, setLastProjectId] = useLocalStorage('last-project', '');
  const created = useRef<Task>(null);
  const projectId = parent?.projectId ?? (active.find(({ id }) => id === lastProjectId) ?? active[0])?.id;
  if (!projectId) {
    return (
      <Empty
        icon={FolderGit2}
        title="A task needs a repository"
        action={<ProjectButton label="Add a repository" />}
      >
        Add one, and carry on here.
      </Empty>
    );
  }

  const task = { ...BLANK_TASK, agent, parentTaskId: parent?.id ?? null };
  const start = async (values: TaskValues): Promise<void> => {
    const body = bodyOf(values, task);
    // If the task was made and its start refused, the next try must not make a second.
    if (created.current?.projectId !== body.projectId) created.current = await api.call('POST /tasks', body);
    setLastProjectId(body.projectId);
    await openRun(await api.call('POST /tasks/:id/restart', created.current.id, body));
  };
  return (
    <DialogForm initial={valuesOf(task, projectId)} submit={start} action="Start">
      <TaskFields task={task} fixedProjectId={parent?.projectId} />
    </DialogForm>
  );
}

export function EditAndRestartButton({ task, label }: { task: Task; label: string }): ReactNode {
  const openRun = useOpenRun();
  const restart = async (values: TaskValues, initial: TaskValues): Promise<void> => {
    const changes = changedFields(bodyOf(values, task), bodyOf(initial, task));
    await openRun(await api.call('POST /tasks/:id/restart', task.id, changes));
  };
  return (
    <DialogButton
      wide
      button={{ icon: Pencil, children: label }}
      title={label}
      description="The task changes, and its earlier runs stay as they are."
    >
      {() => (
        <DialogForm initial={valuesOf(task, task.projectId)} submit={restart} action="Save and start">
          <TaskFields task={task} fixedProjectId={task.projectId} />
        </DialogForm>
      )}
    </DialogButton>
  );
}

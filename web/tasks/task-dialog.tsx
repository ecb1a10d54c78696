import { useQuery } from '@tanstack/react-query';
import { FolderGit2, Pencil, Plus } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { useNavigate } from 'react-router';
import { useLocalStorage } from 'usehooks-ts';
import { type AgentName, AGENTS } from '../../domain/agent/agent';
import { usualSecretsOf } from '../../domain/agent/choice';
import type { Secret } from '../../domain/secret/secret';
import type { Task } from '../../domain/task/task';
import { CHANGE } from '../../domain/workflow/built-in';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { DialogForm } from '../forms/form';
import { useOpenRun } from '../run/use-open-run';
import { ProjectButton } from '../settings/project-dialog';
import type { ButtonProps } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { Empty, Loaded } from '../ui/states';
import { useMay } from '../ui/use-may';
import { MODEL_AGENTS } from './agent-fields';
import { TaskFields } from './task-fields';
import {
  BLANK_TASK,
  bodyOf,
  changeBodyOf,
  changesOf,
  type StartValues,
  type TaskValues,
  valuesOf,
} from './task-values';
import { type Way, WayField } from './way-field';

type NewTaskProps = Pick<ButtonProps, 'tone'> & { label?: string; parent?: Task };

export function NewTaskButton({ label = 'New task', tone = 'primary', parent }: NewTaskProps): ReactNode {
  const secrets = useQuery({ ...queries.secrets(), enabled: useMay('member') });
  return (
    <DialogButton
      wide
      button={{ icon: Plus, tone, children: label }}
      title={parent ? `New subtask of ${parent.title}` : 'New task'}
    >
      {(close) => (
        <Loaded query={secrets}>
          {(stored) => <NewTaskForm parent={parent} agent={agentWithKey(stored)} close={close} />}
        </Loaded>
      )}
    </DialogButton>
  );
}

export function agentWithKey(secrets: Secret[]): AgentName {
  const hasKey = (agent: AgentName): boolean =>
    !AGENTS[agent].needsModel &&
    AGENTS[agent].providers.some((provider) =>
      secrets.some(({ name }) => usualSecretsOf(agent, provider).includes(name)),
    );
  return MODEL_AGENTS.find(hasKey) ?? 'claude';
}

interface NewTaskFormProps {
  parent?: Task;
  agent: AgentName;
  close: () => void;
}

function NewTaskForm({ parent, agent, close }: NewTaskFormProps): ReactNode {
  const navigate = useNavigate();
  const openRun = useOpenRun();
  const { active } = useProjects();
  const [lastProjectId, setLastProjectId] = useLocalStorage('last-project', '');
  const [way, setWay] = useLocalStorage<Way>('last-way', 'change');
  const isChange = way === 'change' && !parent;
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
  const create = async (values: TaskValues): Promise<Task> => {
    const body = bodyOf(values, task);
    // If the task was made and its start refused, the next try must not make a second.
    created.current = await (created.current?.projectId === body.projectId
      ? api.call('PATCH /tasks/:id', created.current.id, body)
      : api.call('POST /tasks', body));
    setLastProjectId(body.projectId);
    return created.current;
  };
  const start = async (values: TaskValues): Promise<void> => {
    const { id } = await create(values);
    await openRun(await api.call('POST /tasks/:id/restart', id));
  };
  const startChange = async (values: StartValues): Promise<void> => {
    const body = changeBodyOf(values);
    const run = await api.call('POST /projects/:id/workflows/:name/runs', values.projectId, CHANGE, body);
    setLastProjectId(values.projectId);
    await openRun(run);
  };
  const save = async (values: TaskValues): Promise<void> => {
    const { id } = await create(values);
    // A subtask shows up in its parent's list, where the next can be added.
    if (parent) close();
    else await navigate(`/tasks/${id}`);
  };
  return (
    <DialogForm<StartValues>
      initial={{ ...valuesOf(task, projectId), onceApproved: 'pull_request' }}
      submit={isChange ? startChange : start}
      action="Start"
      alternative={isChange ? undefined : { action: 'Save for later', submit: save }}
    >
      {!parent && <WayField value={way} onChange={setWay} />}
      <TaskFields task={task} fixedProjectId={parent?.projectId} isChange={isChange} />
    </DialogForm>
  );
}

export function EditAndRestartButton({ task, label }: { task: Task; label: string }): ReactNode {
  return (
    <DialogButton
      wide
      button={{ icon: Pencil, children: label }}
      title={label}
      description="The task changes, and its earlier runs stay as they are."
    >
      {(close) => <EditTaskForm task={task} close={close} />}
    </DialogButton>
  );
}

function EditTaskForm({ close, ...props }: { task: Task; close: () => void }): ReactNode {
  const openRun = useOpenRun();
  // The button, which would pass on the task's changes, is gone while another run is active.
  const task = useQuery(queries.task(props.task.id)).data ?? props.task;
  const restart = (values: TaskValues, initial: TaskValues): Promise<void> =>
    api.call('POST /tasks/:id/restart', task.id, changesOf(values, initial, task)).then(openRun);
  const save = (values: TaskValues, initial: TaskValues): Promise<void> =>
    api.call('PATCH /tasks/:id', task.id, changesOf(values, initial, task)).then(close);
  return (
    <DialogForm
      initial={valuesOf(task, task.projectId)}
      submit={restart}
      action="Save and start"
      alternative={{ action: 'Save', submit: save }}
    >
      <TaskFields task={task} fixedProjectId={task.projectId} />
    </DialogForm>
  );
}

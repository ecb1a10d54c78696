import { useQuery } from '@tanstack/react-query';
import { Layers } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import { useLocalStorage } from 'usehooks-ts';
import type { AgentName } from '../../domain/agent/agent';
import type { Land } from '../../domain/batch/batch';
import type { BatchInput } from '../../domain/batch/request';
import { invalid } from '../../domain/common/refusal';
import { localZone } from '../../domain/common/wall-clock';
import type { IssueSummary } from '../../domain/forge/forge';
import { locateForge } from '../../domain/forge/location';
import type { Priority } from '../../domain/run/queue';
import type { Task } from '../../domain/task/task';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { MoreFields, SelectField, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { useOpenRun } from '../run/use-open-run';
import { MODEL_AGENTS, ProfileAndAgentFields } from '../tasks/agent-fields';
import { PriorityField } from '../tasks/priority-field';
import { agentWithKey } from '../tasks/task-dialog';
import { overridesOf, type OverrideValues } from '../tasks/task-values';
import { type ButtonProps, LinkButton } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { Empty, Loaded } from '../ui/states';
import { useMay } from '../ui/use-may';
import { BatchFields } from './batch-fields';
import { IssuePicker } from './issue-picker';
import { PlanPreview } from './plan-preview';

interface Values extends OverrideValues {
  projectId: string;
  issues: IssueSummary[];
  title: string;
  readyBy: string;
  land: Land;
  priority: Priority;
}

type Props = Pick<ButtonProps, 'tone'> & { label?: string; parent?: Task };

/** Starts a batch of ticked issues, or of the subtasks of `parent`. */
export function HandOverButton({ label = 'New batch', tone, parent }: Props): ReactNode {
  const secrets = useQuery({ ...queries.secrets(), enabled: useMay('member') });
  return (
    <DialogButton
      wide
      button={{ icon: Layers, tone, children: label }}
      title={parent ? `The subtasks of ${parent.title}, as a batch` : 'New batch'}
      description="Each is worked and proven alone. Then all are verified together, and wait for one approval."
    >
      {() => (
        <Loaded query={secrets}>
          {(stored) => <HandOverForm parent={parent} agent={agentWithKey(stored)} />}
        </Loaded>
      )}
    </DialogButton>
  );
}

function HandOverForm({ parent, agent }: { parent?: Task; agent: AgentName }): ReactNode {
  const openRun = useOpenRun();
  const withForge = useProjects().active.filter((project) => locateForge(project));
  const [lastProjectId, setLastProjectId] = useLocalStorage('last-project', '');
  const projectId =
    parent?.projectId ?? (withForge.find(({ id }) => id === lastProjectId) ?? withForge[0])?.id;
  if (!projectId) {
    return (
      <Empty
        icon={Layers}
        title="No project has a forge"
        action={<LinkButton to="/settings">Open the settings</LinkButton>}
      >
        Issues come from GitHub, GitLab or Gitea, so a project needs a token for one. A task&apos;s subtasks
        can be a batch without that.
      </Empty>
    );
  }

  const start = async (values: Values): Promise<void> => {
    if (!parent && values.issues.length === 0) throw invalid('issues', 'tick at least one');
    const run = await api.call('POST /batches', requestOf(values, parent));
    setLastProjectId(values.projectId);
    await openRun(run);
  };
  const initial: Values = {
    ...{ projectId, issues: [], title: '', readyBy: '', land: 'pull_request', priority: 'normal' },
    ...{ profileId: '', agent: parent ? '' : agent, model: '', reasoning: '', budget: {} },
  };
  return (
    <DialogForm initial={initial} submit={start} action="Start">
      <HandOverFields
        parent={parent}
        projects={withForge.map(({ id, name }) => ({ value: id, label: name }))}
      />
    </DialogForm>
  );
}

function HandOverFields({
  parent,
  projects,
}: {
  parent?: Task;
  projects: { value: string; label: string }[];
}): ReactNode {
  const { setValue } = useFormContext<Values>();
  const values = useWatch<Values>() as Values;
  return (
    <>
      {!parent && projects.length > 1 && (
        <SelectField
          name="projectId"
          label="Project"
          options={projects}
          onChoose={() => setValue('issues', [])}
        />
      )}
      {!parent && <IssuePicker key={values.projectId} projectId={values.projectId} />}
      <BatchFields />
      <PriorityField />
      {!parent && (
        <MoreFields title="Title and agent">
          <TextField name="title" label="Title" placeholder="As its first issue" />
          <ProfileAndAgentFields agents={MODEL_AGENTS} />
        </MoreFields>
      )}
      {(parent ?? values.issues.length > 0) && <PlanPreview request={requestOf(values, parent)} />}
    </>
  );
}

function requestOf(values: Values, parent?: Task): BatchInput {
  const { projectId, issues, title, readyBy, land, priority } = values;
  return {
    ...overridesOf(values),
    ...{ projectId, land, priority, taskId: parent?.id, timezone: localZone() },
    title: title.trim() || undefined,
    readyBy: readyBy.trim() || undefined,
    items: issues
      .map(({ number }) => number)
      .sort((a, b) => a - b)
      .map((issue) => ({ issue })),
  };
}

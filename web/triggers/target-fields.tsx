import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import type { ScheduledBatch } from '../../domain/batch/request';
import type { TriggerKindName } from '../../domain/trigger/trigger';
import { CHANGE } from '../../domain/workflow/built-in';
import type { AgentOverrides, Workflow } from '../../domain/workflow/saved';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { useFieldError } from '../forms/errors';
import { FieldRow, MoreFields, SelectField, TextArea, TextField } from '../forms/fields';
import { BatchFields } from '../handover/batch-fields';
import { MODEL_AGENTS, ProfileAndAgentFields } from '../tasks/agent-fields';
import { BudgetFields } from '../tasks/limit-fields';
import { PriorityField } from '../tasks/priority-field';
import type { OverrideValues } from '../tasks/task-values';

const TARGETS = [
  { value: CHANGE, label: 'A proven change' },
  { value: 'workflow', label: 'A saved workflow' },
  { value: 'repository', label: "A repository's workflow" },
  { value: 'task', label: 'A task' },
];

export const BATCH = 'batch';
const TARGETS_OF_SCHEDULE = [...TARGETS, { value: BATCH, label: 'A batch of issues' }];

export interface TargetValues extends OverrideValues {
  kind: TriggerKindName;
  /** Its settings without a field are kept as they are. */
  batch: ScheduledBatch & { readyBy: string };
  name: string;
  starts: string;
  workflowId: string;
  workflowName: string;
  taskId: string;
  /** Only the built-in workflow has a field for this input. */
  prompt: string;
  projectIds: string[];
  inputs: string;
  filter: string;
  priority: string;
  /** They have no field, and are kept as they are. */
  limits: AgentOverrides['limits'];
}

/** What a trigger starts, and with what. `payload` says what its expressions can read. */
export function TargetFields({ payload }: { payload: string }): ReactNode {
  const { kind, starts, workflowId, taskId } = useWatch<TargetValues>();
  const { data: workflows = [] } = useQuery(queries.workflows());
  const workflow = starts === 'workflow' ? workflows.find(({ id }) => id === workflowId) : undefined;
  return (
    <>
      <FieldRow>
        <SelectField
          name="starts"
          label="Starts"
          options={kind === 'schedule' ? TARGETS_OF_SCHEDULE : TARGETS}
        />
        {starts === BATCH && (
          <TextField name="batch.label" label="Issues labelled" required placeholder="Such as ready" />
        )}
        {starts === 'task' && <TaskField chosen={taskId} />}
        {starts === 'repository' && (
          <TextField
            name="workflowName"
            label="Workflow"
            required
            placeholder="Its name in .runtree/workflows"
          />
        )}
        {starts === 'workflow' && (
          <SelectField
            name="workflowId"
            label="Workflow"
            required
            none="Choose…"
            options={workflows.map(({ id, name }) => ({ value: id, label: name }))}
          />
        )}
        <TextField name="name" label="Name" placeholder={workflow?.name ?? 'As what it starts'} />
      </FieldRow>
      {starts === CHANGE && (
        <TextArea
          name="prompt"
          label="Prompt"
          rows={2}
          hint="What the agent is to do. It is also given the event, so only a schedule needs this."
        />
      )}
      {starts === BATCH ? <BatchTarget /> : <RunTarget payload={payload} workflow={workflow} />}
      <PriorityField unset="As what it starts" />
    </>
  );
}

function BatchTarget(): ReactNode {
  return (
    <>
      <ProjectsField usual={null} />
      <BatchFields prefix="batch." />
      <MoreFields title="Agent">
        <ProfileAndAgentFields unset="Default" agents={MODEL_AGENTS} />
      </MoreFields>
    </>
  );
}

function RunTarget({ payload, workflow }: { payload: string; workflow?: Workflow }): ReactNode {
  const starts = useWatch<TargetValues, 'starts'>({ name: 'starts' });
  const declared = Object.keys(workflow?.inputs ?? {});
  return (
    <>
      {(workflow ?? (starts === CHANGE || starts === 'repository')) && (
        <ProjectsField usual={workflow?.projectId ?? null} />
      )}
      <FieldRow>
        <TextArea
          name="inputs"
          label="Inputs"
          code
          rows={2}
          placeholder={starts === CHANGE ? 'draft: true' : `${declared[0] ?? 'goal'}: \${{ payload.… }}`}
          hint={`YAML. ${declared.length > 0 ? `The workflow takes ${declared.join(', ')}. ` : ''}The payload holds ${payload}.`}
        />
        <TextArea
          name="filter"
          label="Filter"
          code
          rows={2}
          hint="An expression over the payload. Unless it is true, nothing starts."
        />
      </FieldRow>
      {starts !== 'task' && (
        <MoreFields title="Agent and budget">
          <ProfileAndAgentFields unset="As in the workflow" agents={MODEL_AGENTS} />
          <BudgetFields unset="As in the workflow" />
        </MoreFields>
      )}
    </>
  );
}

function TaskField({ chosen }: { chosen?: string }): ReactNode {
  const { labelOf } = useProjects();
  const { data: latest = [] } = useInfiniteQuery(queries.tasks({ limit: 200 }));
  const { data: current } = useQuery({ ...queries.task(chosen ?? ''), enabled: Boolean(chosen) });
  const tasks = current && !latest.some(({ id }) => id === current.id) ? [current, ...latest] : latest;
  return (
    <SelectField
      name="taskId"
      label="Task"
      required
      none="Choose…"
      options={tasks.map(({ id, title, projectId, archivedAt }) => ({
        value: id,
        label: `${title}${archivedAt ? ' (archived)' : ''} · ${labelOf(projectId)}`,
      }))}
    />
  );
}

function ProjectsField({ usual }: { usual: string | null }): ReactNode {
  const { labelOf, optionsWith } = useProjects();
  const { setValue, formState } = useFormContext<TargetValues>();
  const chosen = useWatch<TargetValues, 'projectIds'>({ name: 'projectIds' });
  const options = optionsWith(...chosen, ...(formState.defaultValues?.projectIds ?? []));
  const error = useFieldError('projectIds', 'Projects');
  const toggle = (id: string, isOn: boolean): void =>
    setValue('projectIds', isOn ? [...chosen, id] : chosen.filter((each) => each !== id), {
      shouldDirty: true,
    });
  return (
    <fieldset className="space-y-1">
      <legend className="font-medium">Projects</legend>
      <div className="flex max-h-28 flex-wrap gap-x-5 overflow-y-auto">
        {options.map(({ value: id, label }) => (
          <label key={id} className="flex h-7 items-center gap-1.5">
            <input
              type="checkbox"
              className="accent-primary"
              checked={chosen.includes(id)}
              onChange={({ target }) => toggle(id, target.checked)}
            />
            {label}
          </label>
        ))}
      </div>
      <p className={`text-xs ${error ? 'text-failed' : 'text-muted'}`}>
        {error ?? `One run on each.${usual ? ` With none ticked, on ${labelOf(usual)}.` : ''}`}
      </p>
    </fieldset>
  );
}

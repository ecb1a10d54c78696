import { Pencil, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import { useNavigate } from 'react-router';
import { batchOf, type Trigger, type TriggerChanges, TriggerKindName } from '../../domain/trigger/trigger';
import { CHANGE } from '../../domain/workflow/built-in';
import { api } from '../data/api';
import { SelectField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { changedFields, orNull, textsOf } from '../forms/values';
import { readYaml, yamlOf } from '../settings/yaml-text';
import { overridesOf } from '../tasks/task-values';
import { LinkButton } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { formOf } from './kinds';
import { NewSecret } from './secret';
import { BATCH, TargetFields, type TargetValues as Values } from './target-fields';

export function NewTriggerButton(): ReactNode {
  return (
    <DialogButton wide title="New trigger" button={{ tone: 'primary', icon: Plus, children: 'New trigger' }}>
      {() => <NewTrigger />}
    </DialogButton>
  );
}

export function EditTriggerButton({ trigger }: { trigger: Trigger }): ReactNode {
  const saved = valuesOf(trigger);
  const save = (values: Values, initial: Values): Promise<unknown> =>
    api.call(
      'PATCH /triggers/:id',
      trigger.id,
      changedFields(bodyOf(values), bodyOf(initial), bodyOf(saved)),
    );
  return (
    <DialogButton wide title={`Edit ${trigger.name}`} button={{ icon: Pencil, children: 'Edit' }}>
      {(close) => (
        <DialogForm initial={saved} submit={(...both) => save(...both).then(close)} action="Save">
          <TriggerFields isNew={false} />
        </DialogForm>
      )}
    </DialogButton>
  );
}

function NewTrigger(): ReactNode {
  const navigate = useNavigate();
  const [made, setMade] = useState<Trigger>();
  const create = async (values: Values): Promise<void> => {
    const given = Object.entries(bodyOf(values)).filter(([, value]) => value !== null);
    const trigger = await api.call('POST /triggers', { ...Object.fromEntries(given), kind: values.kind });
    if (trigger.secret) setMade(trigger);
    else await navigate(`/triggers/${trigger.id}`);
  };
  if (made) {
    return (
      <NewSecret trigger={made}>
        <LinkButton tone="primary" to={`/triggers/${made.id}`}>
          Done
        </LinkButton>
      </NewSecret>
    );
  }
  return (
    <DialogForm initial={valuesOf()} submit={create} action="Create">
      <KindField />
      <TriggerFields isNew />
    </DialogForm>
  );
}

function KindField(): ReactNode {
  const { getValues, setValue } = useFormContext<Values>();
  return (
    <SelectField
      name="kind"
      label="Kind"
      options={TriggerKindName.options.map((value) => ({ value, label: formOf(value).label }))}
      // Only a schedule starts a batch.
      onChoose={() => getValues('starts') === BATCH && setValue('starts', CHANGE)}
    />
  );
}

function TriggerFields({ isNew }: { isNew: boolean }): ReactNode {
  const { Fields, payload } = formOf(useWatch<Values, 'kind'>({ name: 'kind' }));
  return (
    <>
      <Fields isNew={isNew} />
      <hr />
      <TargetFields payload={payload} />
    </>
  );
}

function valuesOf(trigger?: Trigger): Values {
  const kinds = trigger ? [trigger.kind] : TriggerKindName.options;
  const { profileId, agent, model, reasoning, budget = {}, limits } = trigger?.overrides ?? {};
  const starts = trigger ? targetOf(trigger) : CHANGE;
  const { prompt, ...others } = trigger?.inputs ?? {};
  const hasPromptField = starts === CHANGE && typeof prompt === 'string';
  return {
    ...Object.fromEntries(kinds.flatMap((kind) => Object.entries(formOf(kind).textsOf(trigger)))),
    kind: trigger?.kind ?? 'schedule',
    name: trigger?.name ?? '',
    starts,
    batch: { label: '', readyBy: '', land: 'pull_request', ...(trigger && batchOf(trigger)) },
    workflowId: trigger?.workflowId ?? '',
    workflowName: trigger?.workflowName ?? '',
    taskId: trigger?.taskId ?? '',
    projectIds: trigger?.projectIds ?? [],
    prompt: hasPromptField ? prompt : '',
    inputs: yamlOf(hasPromptField ? others : (trigger?.inputs ?? {})),
    filter: trigger?.filter ?? '',
    priority: trigger?.priority ?? '',
    ...{ profileId: profileId ?? '', agent: agent ?? '', model: model ?? '', reasoning: reasoning ?? '' },
    budget: textsOf(budget),
    limits,
  };
}

function targetOf(trigger: Trigger): string {
  const { taskId, workflowName } = trigger;
  if (batchOf(trigger)) return BATCH;
  if (workflowName) return workflowName === CHANGE ? CHANGE : 'repository';
  return taskId ? 'task' : 'workflow';
}

function bodyOf(values: Values): TriggerChanges {
  const {
    kind,
    name,
    starts,
    workflowId,
    workflowName,
    taskId,
    projectIds,
    prompt,
    inputs,
    filter,
    ...rest
  } = values;
  const { profileId, agent, model, reasoning, budget, limits, batch, priority, ...texts } = rest;
  const given = starts === BATCH ? {} : readYaml({ inputs }, 'inputs');
  return {
    kind,
    name: orNull(name),
    taskId: starts === 'task' ? taskId : null,
    workflowId: starts === 'workflow' ? workflowId : null,
    workflowName: starts === CHANGE ? CHANGE : starts === 'repository' ? workflowName : null,
    batch: starts === BATCH ? { ...batch, readyBy: orNull(batch.readyBy) ?? undefined } : null,
    projectIds: starts === 'task' ? [] : projectIds,
    overrides: starts === 'task' ? null : { ...overridesOf(values), limits },
    inputs: starts === CHANGE && prompt.trim() ? { ...given, prompt } : given,
    filter: orNull(filter),
    priority: orNull(priority),
    ...formOf(kind).bodyOf(texts),
  };
}

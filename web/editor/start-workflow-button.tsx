import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Workflow } from '../../domain/workflow/saved';
import { api } from '../data/api';
import { useProjects } from '../data/use-projects';
import { FieldRow, SelectField, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { orNull } from '../forms/values';
import { useOpenRun } from '../run/use-open-run';
import { IssueField, issueValues, readIssue } from '../tasks/issue-field';
import type { ButtonProps } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { InputFields, inputTexts, orderedInputs, readInputs } from './inputs';

export function StartWorkflowButton({
  workflow,
  ...button
}: { workflow: Workflow } & ButtonProps): ReactNode {
  return (
    <DialogButton
      wide
      button={{ icon: Play, children: 'Run', ...button }}
      title={`Run ${workflow.name}`}
      description={`Version ${workflow.version}, the latest.`}
    >
      {() => <StartForm workflow={workflow} />}
    </DialogButton>
  );
}

function StartForm({ workflow }: { workflow: Workflow }): ReactNode {
  const openRun = useOpenRun();
  const { active, optionsWith } = useProjects();
  const project = active.find(({ id }) => id === workflow.projectId) ?? active[0];
  const initial = {
    projectId: project?.id ?? '',
    title: '',
    ref: '',
    inputs: inputTexts(workflow.inputs),
    ...issueValues(null),
  };

  const start = async (values: typeof initial): Promise<void> => {
    const { projectId, title, ref, inputs } = values;
    const body = {
      projectId,
      title: orNull(title) ?? undefined,
      ref: orNull(ref),
      issue: readIssue(values) ?? undefined,
      inputs: readInputs(workflow.inputs, inputs),
    };
    await openRun(await api.call('POST /workflows/:id/runs', workflow.id, body));
  };
  return (
    <DialogForm initial={initial} submit={start} action="Start">
      <InputFields declarations={orderedInputs(workflow)} />
      <FieldRow>
        <SelectField
          name="projectId"
          label="Project"
          required
          hint={!project && 'Add one in the settings first.'}
          options={optionsWith()}
        />
        <TextField name="title" label="Title" placeholder={workflow.name} />
        <TextField name="ref" label="Start from" placeholder="The base branch" />
      </FieldRow>
      <IssueField />
    </DialogForm>
  );
}

import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RepoWorkflow } from '../../domain/environment/workflows';
import type { Priority } from '../../domain/run/queue';
import type { Workflow } from '../../domain/workflow/saved';
import { api } from '../data/api';
import { useProjects } from '../data/use-projects';
import { FieldRow, SelectField, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { orNull } from '../forms/values';
import { useOpenRun } from '../run/use-open-run';
import { IssueField, issueValues, readIssue } from '../tasks/issue-field';
import { PriorityField } from '../tasks/priority-field';
import type { ButtonProps } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { InputFields, inputTexts, orderedInputs, readInputs } from './inputs';

/** A saved workflow, or one of a project's repository. */
type Startable = Workflow | (RepoWorkflow & { projectId: string });

export function StartWorkflowButton({
  workflow,
  ...button
}: { workflow: Startable } & ButtonProps): ReactNode {
  return (
    <DialogButton
      wide
      button={{ icon: Play, children: 'Run', ...button }}
      title={`Run ${workflow.name}`}
      description={
        'id' in workflow
          ? `Version ${workflow.version}, the latest.`
          : `${workflow.path}, as it is on the base branch.`
      }
    >
      {() => <StartForm workflow={workflow} />}
    </DialogButton>
  );
}

function StartForm({ workflow }: { workflow: Startable }): ReactNode {
  const openRun = useOpenRun();
  const { active, optionsWith } = useProjects();
  const project = active.find(({ id }) => id === workflow.projectId) ?? active[0];
  const initial = {
    projectId: project?.id ?? '',
    title: '',
    ref: '',
    priority: '' as Priority | '',
    inputs: inputTexts(workflow.inputs),
    ...issueValues(null),
  };

  const start = async (values: typeof initial): Promise<void> => {
    const { projectId, title, ref, inputs } = values;
    const body = {
      title: orNull(title) ?? undefined,
      ref: orNull(ref),
      priority: values.priority || undefined,
      issue: readIssue(values) ?? undefined,
      inputs: readInputs(workflow.inputs, inputs),
    };
    await openRun(
      await ('id' in workflow
        ? api.call('POST /workflows/:id/runs', workflow.id, { ...body, projectId })
        : api.call('POST /projects/:id/workflows/:name/runs', workflow.projectId, workflow.name, body)),
    );
  };
  return (
    <DialogForm initial={initial} submit={start} action="Start">
      <InputFields declarations={orderedInputs(workflow)} />
      <FieldRow>
        {'id' in workflow && (
          <SelectField
            name="projectId"
            label="Project"
            required
            hint={!project && 'Add one in the settings first.'}
            options={optionsWith()}
          />
        )}
        <TextField name="title" label="Title" placeholder={workflow.name} />
        <TextField name="ref" label="Start from" placeholder="The base branch" />
      </FieldRow>
      <IssueField />
      <PriorityField unset="As in the workflow" />
    </DialogForm>
  );
}

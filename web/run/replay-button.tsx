import { useQuery } from '@tanstack/react-query';
import { RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ReplayInput } from '../../domain/run/requests';
import type { Run } from '../../domain/run/run';
import type { Workflow } from '../../domain/workflow/saved';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { InputFields, inputTexts, orderedInputs, readInputs, withDefaults } from '../editor/inputs';
import { TextArea, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { changedFields } from '../forms/values';
import { MODEL_AGENTS, ProfileAndAgentFields } from '../tasks/agent-fields';
import type { ButtonProps } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { Loaded } from '../ui/states';
import { useOpenRun } from './use-open-run';

export function ReplayButton({ run, tone }: { run: Run } & Pick<ButtonProps, 'tone'>): ReactNode {
  const root = useQuery(queries.run(run.rootRunId));
  const isStep = run.parentRunId !== null;
  const isInBatch = root.data?.spec.type === 'batch';
  // A batch's own steps follow from its items, and only a batch that has ended can be taken up again.
  const isOwnStep = run.parentRunId === run.rootRunId && run.kind !== 'workflow';
  if (isInBatch && (isStep ? isOwnStep : !run.finishedAt)) return null;
  return (
    <DialogButton
      wide
      button={{ icon: RotateCcw, tone, children: isStep ? 'Replay from here' : 'Replay' }}
      title={`Replay ${isStep ? 'from ' : ''}${run.title}`}
      description={describeReplay(isStep, isInBatch)}
    >
      {() => <Loaded query={root}>{(loaded) => <ReplayContent run={run} root={loaded} />}</Loaded>}
    </DialogButton>
  );
}

function describeReplay(isStep: boolean, isInBatch: boolean): string {
  if (isInBatch) {
    return isStep
      ? 'This item is tried again, and the other items keep their work. Every change is optional.'
      : 'A new batch takes over the finished work, and tries the other items again. Every change is optional.';
  }
  return isStep
    ? 'A new run of the workflow reuses the steps before this one. Every change is optional, and other inputs need their approvals again.'
    : 'Runs the same again, from the same commit. Every change is optional, and is for the replay alone.';
}

interface FormProps {
  run: Run;
  root: Run;
  workflow?: Workflow;
}

/** Reads the version of the workflow that the root ran, if it ran a saved one. */
function ReplayContent({ run, root }: FormProps): ReactNode {
  const workflow = root.spec.type === 'workflow' ? root.spec.workflow : undefined;
  const ran = workflow && 'id' in workflow ? workflow : undefined;
  const query = useQuery({ ...queries.workflow(ran?.id ?? '', String(ran?.version)), enabled: Boolean(ran) });
  if (!ran) return <ReplayForm run={run} root={root} />;
  return <Loaded query={query}>{(saved) => <ReplayForm run={run} root={root} workflow={saved} />}</Loaded>;
}

function ReplayForm({ run, root, workflow }: FormProps): ReactNode {
  const openRun = useOpenRun();
  const prompt = run.kind === 'agent' && run.spec.type === 'sandbox' ? run.spec.prompt : '';
  const own = root.spec.type === 'sandbox' ? root.spec : undefined;
  const frozen = root.spec.type === 'workflow' ? root.spec.node.used?.inputs : undefined;
  const declarations = withDefaults(
    workflow ? orderedInputs(workflow) : (frozen ?? {}),
    root.input.inputs ?? {},
  );
  const initial = {
    overrides: {
      prompt,
      profileId: '',
      agent: '',
      model: '',
      reasoning: '',
      ref: '',
    },
    inputs: inputTexts(declarations),
  };

  const replay = async (values: typeof initial): Promise<void> => {
    const changed = Object.entries(changedFields(values.overrides, initial.overrides)).filter(([, text]) =>
      text.trim(),
    );
    const body: ReplayInput = {
      overrides: Object.fromEntries(
        changed.map(([name, text]) => [name, name === 'prompt' ? text : text.trim()]),
      ),
      inputs:
        root.spec.type === 'workflow'
          ? readInputs(declarations, changedFields(values.inputs, initial.inputs))
          : undefined,
    };
    await openRun(await api.call('POST /runs/:id/replay', run.id, body));
  };

  return (
    <DialogForm initial={initial} submit={replay} action="Replay">
      {prompt && <TextArea name="overrides.prompt" label="Prompt" rows={6} required />}
      <InputFields declarations={declarations} />
      {own?.agent !== 'command' && (
        <ProfileAndAgentFields
          prefix="overrides."
          unset="As before"
          former={own?.agent}
          agents={MODEL_AGENTS}
        />
      )}
      {!run.parentRunId && root.spec.type !== 'batch' && (
        <TextField
          name="overrides.ref"
          label="Start from"
          placeholder="The same commit"
          hint="A branch, tag or full commit id."
        />
      )}
    </DialogForm>
  );
}

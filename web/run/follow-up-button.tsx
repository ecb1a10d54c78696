import { MessageSquarePlus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import type { Budget } from '../../domain/usage/budget';
import { wentToReview } from '../../domain/policy/review';
import type { Run } from '../../domain/run/run';
import { api } from '../data/api';
import { SelectField, TextArea } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { numbersOf, type NumberTexts } from '../forms/values';
import { BudgetFields } from '../tasks/limit-fields';
import type { ButtonProps } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { useOpenRun } from './use-open-run';

interface Values {
  prompt: string;
  caps: '' | 'lift';
  budget: NumberTexts;
}

const BLANK: Values = { prompt: '', caps: '', budget: {} };

type Props = { run: Run; label?: string } & Pick<ButtonProps, 'tone'>;

/** For what a message cannot do: run another script, or change the budget. Shows only for a run with work to go on from. */
export function FollowUpButton({ run, tone, label = 'Follow up' }: Props): ReactNode {
  const openRun = useOpenRun();
  const { kind, spec, finishedAt, originCommit, continuedInRunId } = run;
  const isTakenOver = continuedInRunId && !wentToReview(run);
  if (kind !== 'agent' || spec.type !== 'sandbox' || !finishedAt || !originCommit || isTakenOver) {
    return null;
  }

  const isScript = spec.agent === 'command';
  const followUp = async (values: Values): Promise<void> =>
    openRun(
      await api.call('POST /runs/:id/follow-up', run.id, {
        prompt: values.prompt,
        budget: budgetChange(values),
      }),
    );
  return (
    <DialogButton
      wide
      button={{ icon: MessageSquarePlus, tone, children: label }}
      title={`Follow up ${run.title}`}
      description={`A new run goes on from this one's ${isScript ? 'work' : 'conversation and work'}.${run.parentRunId ? ' The gates and approvals after it run again.' : ''}`}
    >
      {() => (
        <DialogForm initial={BLANK} submit={followUp} action="Send">
          <TextArea name="prompt" label="Prompt" rows={5} code={isScript} placeholder="What next?" required />
          {!isScript && <BudgetChange budget={spec.budget} isRemainder={Boolean(run.input.recovery)} />}
        </DialogForm>
      )}
    </DialogButton>
  );
}

/** An attempt that took over had only the remainder of a budget, and its follow-up may get the whole. */
function BudgetChange({ budget, isRemainder }: { budget: Budget; isRemainder: boolean }): ReactNode {
  const caps = useWatch<Values, 'caps'>({ name: 'caps' });
  if (Object.keys(budget).length === 0) return <BudgetFields />;
  return (
    <>
      <SelectField
        name="caps"
        label="Budget"
        none="As before, unless changed below"
        options={[{ value: 'lift', label: 'No limit' }]}
      />
      {caps !== 'lift' &&
        (isRemainder ? <BudgetFields unset="As before" /> : <BudgetFields inherited={budget} />)}
    </>
  );
}

/** The server keeps the caps that are not named, and reads `{}` as no limit at all. */
function budgetChange({ caps, budget }: Values): Budget | undefined {
  if (caps === 'lift') return {};
  const named = numbersOf(budget);
  return Object.keys(named).length > 0 ? named : undefined;
}

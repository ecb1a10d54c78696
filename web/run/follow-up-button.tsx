import { MessageSquarePlus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../domain/run';
import { post } from '../data/http';
import { TextArea } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { numbersOf, textsOf } from '../forms/values';
import { BudgetFields } from '../tasks/limit-fields';
import type { ButtonProps } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { useOpenRun } from './use-open-run';

/** Shows only for a run that has work to go on from. */
export function FollowUpButton({ run, tone }: { run: Run } & Pick<ButtonProps, 'tone'>): ReactNode {
  const openRun = useOpenRun();
  const { kind, spec, finishedAt, originCommit, continuedInRunId } = run;
  if (kind !== 'agent' || spec.type !== 'sandbox' || !finishedAt || !originCommit || continuedInRunId) {
    return null;
  }

  const isScript = spec.agent === 'command';
  const initial = { prompt: '', budget: textsOf(spec.budget) };
  const followUp = async ({ prompt, budget }: typeof initial): Promise<void> =>
    openRun(await post<Run>(`/runs/${run.id}/follow-up`, { prompt, budget: numbersOf(budget) }));
  return (
    <DialogButton
      wide
      button={{ icon: MessageSquarePlus, tone, children: 'Follow up' }}
      title={`Follow up ${run.title}`}
      description={`A new run goes on from this one's ${isScript ? 'work' : 'conversation and work'}.`}
    >
      {() => (
        <DialogForm initial={initial} submit={followUp} action="Send">
          <TextArea name="prompt" label="Prompt" rows={5} code={isScript} placeholder="What next?" required />
          {!isScript && <BudgetFields />}
        </DialogForm>
      )}
    </DialogButton>
  );
}

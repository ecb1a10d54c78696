import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { plain } from '../../domain/channel/message';
import { stoppedForHelp } from '../../domain/run/listening';
import type { Run } from '../../domain/run/run';
import { shownStatus } from '../../domain/run/shown-status';
import { capitalize } from '../format';
import { StepButtons } from '../next-steps/step-buttons';
import { Notice } from '../ui/notice';
import { FailureText } from './failure-text';
import { PublishButton } from './publish-button';

export function FailureNotice({ run, children }: { run: Run; children?: ReactNode }): ReactNode {
  const { failure, continuedInRunId } = run;
  if (!failure) return null;
  const { code, message, nextSteps } = failure;
  if (shownStatus(run) === 'expected') return <Notice tone="info">{message}</Notice>;
  return (
    <Notice tone="failed">
      {code !== 'gave_up' && (
        <strong className="font-semibold text-failed">
          {capitalize(code.replaceAll('_', ' ').replace(/^ci /, 'CI '))}.
        </strong>
      )}{' '}
      {/* These quote the agent, whose backticks are no markup. */}
      {stoppedForHelp(run) ? (
        <span className="whitespace-pre-wrap">{plain(message)}</span>
      ) : (
        <FailureText message={message} />
      )}{' '}
      <span className="*:text-accent *:underline *:underline-offset-2">
        {continuedInRunId ? (
          <Link to={`/runs/${continuedInRunId}`}>Open the attempt that took over</Link>
        ) : (
          children
        )}
      </span>
      <StepButtons steps={nextSteps}>
        {nextSteps?.some(({ action }) => action === 'publish') && <PublishButton run={run} />}
      </StepButtons>
    </Notice>
  );
}

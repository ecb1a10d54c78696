import type { ReactNode } from 'react';
import { nameOfOutcome } from '../../domain/run/candidates';
import type { RunTree } from '../../domain/run/tree';
import { DecideButton } from '../approvals/decide-button';
import { RunArtifacts } from '../artifacts/run-artifacts';
import { RunDiff } from '../diff/run-diff';
import { formatCost, formatDuration, formatMoment } from '../format';
import { RunFindings } from '../receipt/receipt';
import { Commit, hasDiff } from '../run/commit';
import { FailureNotice } from '../run/failure-notice';
import { Code } from '../ui/code';
import { Facts } from '../ui/facts';
import { Kind } from '../ui/kind';
import { Markdown } from '../ui/markdown';
import { Section } from '../ui/page';
import { Duration } from '../ui/time';

export function StepOutput({ step }: { step: RunTree }): ReactNode {
  const { output, finishedAt, queuedMs, waitingMs } = step;
  return (
    <>
      <FailureNotice run={step} />
      <DecideButton run={step} />
      {step.kind === 'gate' && <RunFindings run={step} />}
      <Facts
        layout="table"
        facts={{
          Kind: <Kind kind={step.kind} />,
          Outcome: nameOfOutcome(step) ?? step.status,
          'Decided by': step.decidedBy,
          Comment: step.comment,
          Message: step.message,
          'Exit code': step.exitCode?.toString(),
          Started: step.startedAt && formatMoment(step.startedAt),
          Duration: step.startedAt && <Duration of={step} />,
          Queued: step.startedAt && formatDuration(queuedMs),
          Waited: finishedAt && waitingMs > 0 && formatDuration(waitingMs),
          Cost: step.totalCostUsd + step.unpricedRuns > 0 && formatCost(step),
          Commit: step.commit && <Commit id={step.commit} />,
        }}
      />
      <RunArtifacts run={step} />
      {output !== null && output !== undefined && (
        <Section title="Output">
          {typeof output === 'string' ? <Markdown>{output}</Markdown> : <Code value={output} />}
        </Section>
      )}
      {hasDiff(step) && (
        <Section title="Changes">
          <RunDiff run={step} />
        </Section>
      )}
    </>
  );
}

import type { ReactNode } from 'react';
import type { Run } from '../../domain/run/run';
import type { RunTree } from '../../domain/run/tree';
import { StepArtifacts } from '../artifacts/step-artifacts';
import { ChangeCount } from '../diff/change-count';
import { LeftAsideNotice } from '../diff/left-aside';
import { RunDiff } from '../diff/run-diff';
import { type Cost, formatCost } from '../format';
import { FindingsAndClaim } from '../receipt/receipt';
import { Commit } from '../run/commit';
import { Facts } from '../ui/facts';
import { Gates } from './gates';

interface Props {
  work: Run;
  /** The steps whose gates checked the work. */
  steps: RunTree[];
  cost: Cost;
}

/** What a person needs to judge `work`. */
export function Evidence({ work, steps, cost }: Props): ReactNode {
  return (
    <div className="min-w-0 space-y-4">
      {work.commit !== work.originCommit && <FindingsAndClaim work={work} />}
      <Facts
        layout="row"
        facts={{
          Commit: work.commit && <Commit id={work.commit} />,
          Changes: work.changes && <ChangeCount {...work.changes} />,
          Cost: formatCost(cost),
          Gates: <Gates steps={steps} commit={work.commit} />,
        }}
      />
      <LeftAsideNotice run={work} />
      <StepArtifacts steps={steps} commit={work.commit} />
      <RunDiff run={work} />
    </div>
  );
}

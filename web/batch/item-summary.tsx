import clsx from 'clsx';
import type { ReactNode } from 'react';
import type { BatchItem } from '../../domain/batch/batch';
import { describeVerdict } from '../../domain/batch/ticking';
import { describeLine } from '../../domain/receipt/wording';
import { formatUsd } from '../../domain/usage/budget';
import { ChangeCount } from '../diff/change-count';
import { FailureText } from '../run/failure-text';
import { ExternalLink } from '../ui/markdown';

/** The lines below an item's title. Its good findings are summed up, so that the others stand out. */
export function ItemSummary({ item }: { item: BatchItem }): ReactNode {
  const { key, needs, issue, pullRequest, changes, costUsd, reason, findings } = item;
  const verdict = describeVerdict(item);
  const doubts = findings.filter(({ level }) => level !== 'good');
  return (
    <div className="min-w-0 space-y-0.5 wrap-anywhere">
      <p className="flex flex-wrap gap-x-3 text-xs text-muted [&_a]:underline">
        <code className="font-mono">{key}</code>
        {needs.length > 0 && <span>needs {needs.join(', ')}</span>}
        {issue && <ExternalLink href={issue.url}>Issue{issue.number && ` #${issue.number}`}</ExternalLink>}
        {pullRequest && (
          <ExternalLink href={pullRequest.url}>Pull request #{pullRequest.number}</ExternalLink>
        )}
        {changes && changes.files > 0 && <ChangeCount {...changes} />}
        {costUsd > 0 && <span>{formatUsd(costUsd)}</span>}
        {verdict && <span className="text-succeeded">{verdict}</span>}
      </p>
      {reason && (
        <p className="text-muted">
          <FailureText message={reason} />
        </p>
      )}
      {doubts.map((finding) => (
        <p
          key={finding.text}
          className={clsx('text-xs', finding.level === 'warning' ? 'text-waiting' : 'text-muted')}
        >
          {describeLine(finding)}
        </p>
      ))}
    </div>
  );
}

import { FileDiff } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Work } from '../../domain/today/today';
import { LinkButton } from '../ui/button';

/** Nothing for work that has changed no file. */
export function DiffButton({
  work: { runId, title, changes },
}: {
  work: Pick<Work, 'runId' | 'title' | 'changes'>;
}): ReactNode {
  if (!runId || !changes?.files) return null;
  return (
    <LinkButton
      tone="quiet"
      icon={FileDiff}
      aria-label={`Diff of ${title}`}
      to={`/runs/${runId}?view=changes`}
    >
      Diff
    </LinkButton>
  );
}

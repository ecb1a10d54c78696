import type { ReactNode } from 'react';
import type { ChangeSummary } from '../../domain/run/run';
import { counted } from '../../domain/common/text';

export function ChangeCount({
  files,
  additions,
  deletions,
}: Omit<ChangeSummary, 'files'> & { files?: number }): ReactNode {
  return (
    <span className="whitespace-nowrap tabular-nums">
      {files !== undefined && `${counted(files, 'file')} `}
      <span className="text-succeeded">+{additions}</span> <span className="text-failed">−{deletions}</span>
    </span>
  );
}

import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useMemo } from 'react';
import type { ViewType } from 'react-diff-view';
import type { DiffQuery, Run } from '../../domain/run/run';
import { queries } from '../data/queries';
import { Loaded } from '../ui/states';
import { CiNotice } from './ci-notice';
import { FileDiff } from './file-diff';
import { type FileChange, readPatch } from './patch';

const MAX_OPEN_LINES = 1500;

export function RunDiff({
  run,
  layout = 'unified',
  since,
}: DiffQuery & {
  run: Pick<Run, 'id' | 'commit' | 'changes'>;
  layout?: ViewType;
}): ReactNode {
  const patch = useQuery(queries.diff(run, { since }));
  const files = useMemo(() => readPatch(patch.data ?? ''), [patch.data]);
  const open = openAtFirst(files);
  return (
    <Loaded query={patch}>
      {() => (
        <div className="space-y-3">
          <CiNotice paths={run.changes?.ciFiles} />
          {files.length === 0 && <p className="text-muted">No files changed.</p>}
          {files.map((file, index) => (
            <FileDiff key={index} file={file} layout={layout} startsOpen={open.has(file)} />
          ))}
        </div>
      )}
    </Loaded>
  );
}

/** A lockfile stays folded, and leaves the room to the files after it. */
function openAtFirst(files: FileChange[]): Set<FileChange> {
  const open = new Set<FileChange>();
  let room = MAX_OPEN_LINES;
  for (const file of files) {
    const lines = file.hunks.reduce((sum, { changes }) => sum + changes.length, 0);
    if (lines > Math.min(room, MAX_OPEN_LINES / 2)) continue;
    room -= lines;
    open.add(file);
  }
  return open;
}

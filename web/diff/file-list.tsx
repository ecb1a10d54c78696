import clsx from 'clsx';
import { type ReactNode, useId, useMemo, useState } from 'react';
import { counted } from '../../domain/common/text';
import type { Place } from '../../domain/review/comment';
import { Button } from '../ui/button';
import { Chevron } from '../ui/chevron';
import { FileDiff } from './file-diff';
import { FileTree } from './file-tree';
import { whyFolded } from './generated';
import type { FileChange } from './patch';
import { RemarkList } from './remark-list';
import { byFile, type Remark } from './remarks';
import type { ShownDiff } from './shown-diff';
import { useViewed } from './use-viewed';

const FILES_AT_ONCE = 100;
const MAX_OPEN_LINES = 1500;

interface Props {
  diff: ShownDiff;
  files: FileChange[];
  remarks: Remark[];
  onComment: ((place: Place) => void) | undefined;
}

/** The tree stands beside the files where there is room, and is otherwise folded above them. */
export function FileList({ diff, files, remarks, onComment }: Props): ReactNode {
  const prefix = useId();
  const [viewed, markViewed] = useViewed();
  const [filter, setFilter] = useState('');
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  const [showsTree, setShowsTree] = useState(false);

  const matching = useMemo(
    () =>
      files
        .map((file, index) => ({ file, id: `${prefix}${index}` }))
        .filter(({ file }) => file.path.toLowerCase().includes(filter.trim().toLowerCase())),
    [files, filter, prefix],
  );
  const listed = matching
    .slice(0, limit)
    .map((each) => ({ ...each, isViewed: viewed.has(each.file.fingerprint) }));
  const open = openAtFirst(listed.map(({ file }) => file).filter((file) => !whyFolded(file, diff.generated)));
  const remarksOn = byFile(
    remarks,
    listed.map(({ file }) => file),
  );
  const commentsOn = (file: FileChange): number =>
    remarksOn.get(file)?.filter(({ kind }) => kind !== 'untested').length ?? 0;
  const progress = `${files.filter(({ fingerprint }) => viewed.has(fingerprint)).length} of ${counted(files.length, 'file')} viewed`;

  return (
    <div className="@container">
      <div className="flex gap-3 @max-4xl:flex-col @4xl:items-start">
        {files.length > 1 && (
          <nav
            aria-label="Changed files"
            className="top-0 shrink-0 space-y-2 text-xs in-[article]:top-14 @4xl:sticky @4xl:w-56"
          >
            <p className="text-muted @max-4xl:hidden">{progress}</p>
            <button
              type="button"
              aria-expanded={showsTree}
              onClick={() => setShowsTree(!showsTree)}
              className="flex items-center gap-1.5 py-1 text-muted max-md:py-2 @4xl:hidden"
            >
              <Chevron open={showsTree} />
              {progress}
            </button>
            <div className={clsx('space-y-2', !showsTree && '@max-4xl:hidden')}>
              <input
                type="search"
                aria-label="Filter the files"
                placeholder="Filter the files"
                value={filter}
                onChange={(event) => setFilter(event.target.value)}
                className="control"
              />
              <div className="max-h-[60dvh] overflow-y-auto">
                <FileTree files={listed.map((each) => ({ ...each, comments: commentsOn(each.file) }))} />
              </div>
            </div>
          </nav>
        )}
        <div className="min-w-0 flex-1 space-y-3">
          <RemarkList
            remarks={remarksOn.get(undefined)?.filter(({ kind }) => kind !== 'untested')}
            below="nothing"
          />
          {files.length > 0 && matching.length === 0 && (
            <p className="text-muted">No changed file has that in its path.</p>
          )}
          {listed.map(({ id, file, isViewed }) => (
            <FileDiff
              key={id}
              id={id}
              diff={diff}
              file={file}
              remarks={remarksOn.get(file)}
              startsOpen={open.has(file)}
              isViewed={isViewed}
              onViewed={markViewed}
              onComment={onComment}
            />
          ))}
          {matching.length > limit && (
            <Button onClick={() => setLimit(limit + FILES_AT_ONCE)}>
              Show more of {counted(matching.length - limit, 'file')}
            </Button>
          )}
        </div>
      </div>
    </div>
  );
}

/** A long file stays folded, and leaves the room to the files after it. */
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

import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useMemo, useRef, useState } from 'react';
import { type ChangeData, Diff, getChangeKey, Hunk, type RenderGutter } from 'react-diff-view';
import { flushSync } from 'react-dom';
import { counted } from '../../domain/common/text';
import { describeLines, linesOf, type Place } from '../../domain/review/comment';
import { api } from '../data/api';
import { read } from '../data/queries';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { firstLines, isHunk, type Shown, withContext } from './context';
import { GapRow } from './gap-row';
import { useHighlight } from './languages';
import { isWithin, type LineRange, numberOf, sideBySide, sideOf } from './lines';
import type { FileChange } from './patch';
import { RemarkList } from './remark-list';
import { lineOf, type Remark } from './remarks';
import { fileQuery, type ShownDiff } from './shown-diff';
import { renderToken, tokensOf } from './tokens';
import { isWritten, keyOf } from './use-drafts';
import { useLinePicker } from './use-line-picker';

const LINES_AT_ONCE = 2000;

interface Props {
  diff: ShownDiff;
  file: FileChange;
  remarks: Remark[];
  onComment: ((place: Place) => void) | undefined;
}

export function FileLines({ diff, file, remarks, onComment }: Props): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const [shown, setShown] = useState<Partial<Record<number, Shown>>>({});
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const query = fileQuery(diff, file, 'new');
  const text = useQuery({
    ...read(['fixed', 'file', diff.runId, query, file.fingerprint], async () =>
      linesOf(await (await api.send('GET /runs/:id/file', diff.runId, query)).text()),
    ),
    enabled: Object.keys(shown).length > 0,
  });
  const highlight = useHighlight(file.path);

  const { blocks, lines, cut } = useMemo(() => {
    const all = withContext(file, text.data, shown);
    const first = firstLines(all, limit);
    const lines = first.filter(isHunk).flatMap(({ changes }) => changes);
    return {
      blocks: first,
      lines,
      cut: all.filter(isHunk).flatMap(({ changes }) => changes).length - lines.length,
    };
  }, [file, text.data, shown, limit]);
  const hunks = useMemo(() => blocks.filter(isHunk), [blocks]);
  const tokens = useMemo(() => tokensOf(hunks, highlight), [hunks, highlight]);

  const startComment = ({ side, line, endLine }: LineRange): void => {
    const place = {
      path: file.paths[side] ?? file.path,
      line,
      ...(endLine > line && { endLine }),
      ...(side === 'old' && { side, since: diff.since }),
    };
    // At once, since a phone opens its keyboard only within the tap.
    flushSync(() => onComment?.(place));
    box.current?.querySelector<HTMLElement>(`[data-draft="${CSS.escape(keyOf(place))}"]`)?.focus();
  };
  const isUnwritten = remarks.some((remark) => remark.kind === 'draft' && !isWritten(remark.about));
  const { range, ...events } = useLinePicker(lines, isUnwritten, startComment);

  const byLine = Map.groupBy(remarks, (remark) => lineOf(remark, lines));
  const placed = [...byLine].flatMap(([line, all]) => (line ? [{ key: getChangeKey(line), all }] : []));
  const commented = placed.flatMap(({ all }) =>
    all.flatMap(({ kind, at }) => (kind === 'untested' ? [] : (at ?? []))),
  );
  const selected = [...commented, ...(range ? [range] : [])];

  return (
    <div ref={box}>
      <RemarkList remarks={byLine.get(undefined)} below="file" className="border-t p-2" />
      {text.error && (
        <div className="border-t p-2">
          <Notice tone="failed">More lines cannot be shown. {text.error.message}</Notice>
        </div>
      )}
      <Diff
        viewType={diff.layout}
        diffType={file.paths.old ? (file.paths.new ? 'modify' : 'delete') : 'add'}
        optimizeSelection
        hunks={hunks}
        tokens={tokens}
        renderToken={renderToken}
        renderGutter={useGutter(lines[0], onComment !== undefined)}
        generateLineClassName={useLineClasses(file, remarks)}
        selectedChanges={lines
          .filter((line) => selected.some((each) => isWithin(line, each)))
          .map(getChangeKey)}
        widgets={Object.fromEntries(
          placed.map(({ key, all }) => [
            key,
            <RemarkList remarks={all} below="line" className="border-y bg-sunken p-2" />,
          ]),
        )}
        {...(onComment && events)}
        className="border-t"
      >
        {() =>
          blocks.map((block) =>
            isHunk(block) ? (
              <Hunk
                key={`${block.oldStart} ${block.newStart}`}
                hunk={diff.layout === 'split' ? { ...block, changes: sideBySide(block.changes) } : block}
              />
            ) : (
              <GapRow
                key={block.index}
                gap={block}
                onShow={(edge, count) => {
                  const before = shown[block.index] ?? { top: 0, bottom: 0 };
                  setShown({ ...shown, [block.index]: { ...before, [edge]: before[edge] + count } });
                  if (text.error) void text.refetch();
                }}
              />
            ),
          )
        }
      </Diff>
      {cut > 0 && (
        <div className="border-t p-2">
          <Button onClick={() => setLimit(limit + LINES_AT_ONCE)}>Show more of {counted(cut, 'line')}</Button>
        </div>
      )}
    </div>
  );
}

/** Tab stops only at a file's first line. The arrow keys lead to the others. */
function useGutter(first: ChangeData | undefined, takesComments: boolean): RenderGutter {
  return useCallback<RenderGutter>(
    ({ change, side, renderDefault }) =>
      takesComments && side === sideOf(change) ? (
        <button
          type="button"
          data-line={getChangeKey(change)}
          tabIndex={change === first ? 0 : -1}
          aria-label={`Add a comment on ${describeLines({ side, line: numberOf(change, side) ?? 0 })}`}
        >
          {renderDefault()}
        </button>
      ) : (
        renderDefault()
      ),
    [first, takesComments],
  );
}

function useLineClasses(
  { endings }: FileChange,
  remarks: Remark[],
): (row: { changes: (ChangeData | null)[] }) => string {
  // As text, so that typing a comment does not draw every line again.
  const untested = JSON.stringify(remarks.flatMap(({ kind, at }) => (kind === 'untested' ? (at ?? []) : [])));
  return useMemo(() => {
    const ranges = JSON.parse(untested) as LineRange[];
    const classesOf = (line: ChangeData): string[] => [
      ...(endings.has(line) ? [`${line.type}-${endings.get(line) ?? ''}`] : []),
      ...(ranges.some((range) => isWithin(line, range)) ? ['untested'] : []),
    ];
    return ({ changes }) => changes.flatMap((line) => (line ? classesOf(line) : [])).join(' ');
  }, [endings, untested]);
}

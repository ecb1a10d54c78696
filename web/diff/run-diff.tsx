import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useMemo, useState } from 'react';
import type { ViewType } from 'react-diff-view';
import { useEventCallback } from 'usehooks-ts';
import { commentsOf } from '../../domain/review/comment';
import type { Run } from '../../domain/run/run';
import { queries } from '../data/queries';
import { Segmented } from '../ui/segmented';
import { Loaded, Loading } from '../ui/states';
import { useMay, useMe } from '../ui/use-may';
import { CiNotice } from './ci-notice';
import { EarlierReviewCard } from './earlier-review';
import { FileList } from './file-list';
import { readPatch } from './patch';
import { rangeIn, rangeOf, type Remark } from './remarks';
import { useDrafts } from './use-drafts';
import { type Review, useReview } from './use-review';

const EXTENTS = ['since the earlier review', 'all changes'] as const;

interface Props {
  run: Run;
  layout?: ViewType;
  since?: 'origin';
  /** Whether the page can send comments with a message. An approval's go with its decision. */
  hasMessageBox?: boolean;
}

export function RunDiff({ run, ...props }: Props): ReactNode {
  const review = useReview(run);
  return review ? (
    <ReviewedDiff key={`${run.id} ${run.commit ?? ''}`} review={review} {...props} />
  ) : (
    <Loading />
  );
}

function ReviewedDiff({
  review,
  layout = 'unified',
  since: asked,
  hasMessageBox,
}: Omit<Props, 'run'> & { review: Review }): ReactNode {
  const { run, earlier } = review;
  const isMember = useMay('member');
  // Somebody else has not seen what the earlier review saw.
  const [isOnlyNew, setOnlyNew] = useState(earlier?.by === useMe()?.name);
  // Any other run's own diff is what it changed since.
  const hasExtents = earlier && run.kind === 'human';
  const since = hasExtents && isOnlyNew ? earlier.runId : asked;

  const patch = useQuery(queries.diff(run, { since }));
  const files = useMemo(() => readPatch(patch.data ?? ''), [patch.data]);
  const generated = run.changes?.generated;
  const diff = useMemo(
    () => ({ runId: run.id, since, layout, generated }),
    [run.id, since, layout, generated],
  );
  const { drafts, start } = useDrafts(run);
  const startDraft = useEventCallback(start);
  // No one agent would read comments on a pick or on a batch. They go on a candidate's or an item's own diff.
  const takesComments =
    run.spec.type === 'human'
      ? !run.finishedAt && !run.spec.candidates && !run.spec.offer
      : hasMessageBox && review.hasAgent && run.spec.type !== 'batch';
  const remarks: Remark[] = [
    ...remarksOf(review, since),
    ...drafts.map((about) => ({ kind: 'draft' as const, about, runId: run.id, at: rangeIn(since, about) })),
  ];

  return (
    <div className="space-y-3">
      <CiNotice paths={run.changes?.ciFiles} />
      {earlier && <EarlierReviewCard review={earlier} />}
      {hasExtents && (
        <Segmented
          label="Changes to show"
          options={EXTENTS}
          value={EXTENTS[isOnlyNew ? 0 : 1]}
          onChange={(extent) => setOnlyNew(extent === EXTENTS[0])}
        />
      )}
      <Loaded query={patch}>
        {() => (
          <>
            {files.length === 0 && (
              <p className="text-muted">
                {since === asked ? 'No files changed.' : 'Nothing has changed since.'}
              </p>
            )}
            {files.length + remarks.length > 0 && (
              <FileList
                key={since}
                diff={diff}
                files={files}
                remarks={remarks}
                onComment={isMember && takesComments ? startDraft : undefined}
              />
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

function remarksOf({ run, earlier, untested }: Review, since: string | undefined): Remark[] {
  // The old side is then the work that was reviewed.
  const isSinceReview = since === (run.kind === 'human' ? earlier?.runId : undefined);
  return [
    ...untested.map(({ path, start, end }): Remark => {
      const about = { path, line: Math.max(start, 1), endLine: Math.max(end, 1) };
      return { kind: 'untested', about, at: rangeOf(about) };
    }),
    ...(earlier?.comments ?? []).map((about): Remark => {
      const at = isSinceReview && about.side !== 'old' ? rangeOf({ ...about, side: 'old' }) : undefined;
      return { kind: 'earlier', about, by: earlier?.by ?? '', at };
    }),
    ...commentsOf(run).map((about): Remark => ({
      kind: 'sent',
      about,
      by: run.decidedBy ?? '',
      at: rangeIn(since, about),
    })),
  ];
}

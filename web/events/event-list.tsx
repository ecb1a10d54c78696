import { ArrowDownToLine } from 'lucide-react';
import { type ReactNode, type RefObject, useRef, useState } from 'react';
import { useResizeObserver } from 'usehooks-ts';
import { type ListItem, Virtuoso, type VirtuosoHandle } from 'react-virtuoso';
import { Button } from '../ui/button';
import { useToggles } from '../ui/use-toggles';
import { EventRow } from './event-row';
import type { FeedItem, FeedView } from './feed';

const NEAR_PX = 24;

/** Stays at the tail until the reader scrolls up or opens something, and keeps the place when the verbosity changes. */
export function EventList({ items, view }: { items: FeedItem[]; view: FeedView }): ReactNode {
  const list = useRef<VirtuosoHandle>(null);
  const lastScroll = useRef({ top: 0, height: 0 });
  const [follows, setFollows] = useState(true);
  const [isAtEnd, setAtEnd] = useState(true);
  const [toggled, toggle] = useToggles<number>();
  const toTail = (): void => list.current?.scrollTo({ top: Number.MAX_SAFE_INTEGER });
  // A question below the list, or a failure above it, takes some of its height.
  const frame = useRef<HTMLDivElement>(null) as RefObject<HTMLDivElement>;
  useResizeObserver({ ref: frame, onResize: () => follows && toTail() });

  const detail = `${view.level} ${view.debug}`;
  const [topSeq, setTopSeq] = useState(0);
  const rows = useRef<ListItem<FeedItem>[]>([]);
  // After a change of detail the list scrolls by itself. Only the reader's own scrolling may move the place.
  const touchedDetail = useRef(detail);
  const noteTouch = (): void => void (touchedDetail.current = detail);
  const isRestoring = (): boolean => !follows && touchedDetail.current !== detail;
  const notePlace = (): void => {
    const row = rows.current.find(({ offset, size }) => offset + size / 2 > lastScroll.current.top);
    if (row?.data && !isRestoring()) setTopSeq(row.data.event.seq);
  };

  return (
    <div
      ref={frame}
      className="relative min-h-0 flex-1"
      onWheel={noteTouch}
      onPointerDown={noteTouch}
      onKeyDown={noteTouch}
    >
      <Virtuoso
        key={detail}
        ref={list}
        role="log"
        aria-live="off"
        aria-label="Events"
        className="absolute! inset-0"
        data={items}
        initialTopMostItemIndex={
          follows
            ? 0
            : Math.max(
                items.findLastIndex(({ event }) => event.seq <= topSeq),
                0,
              )
        }
        itemsRendered={(rendered) => {
          rows.current = rendered;
          notePlace();
        }}
        defaultItemHeight={20}
        increaseViewportBy={300}
        computeItemKey={(_, { event }) => event.seq}
        atBottomThreshold={NEAR_PX}
        atBottomStateChange={setAtEnd}
        totalListHeightChanged={() => follows && requestAnimationFrame(toTail)}
        onScroll={({ currentTarget: { scrollTop: top, scrollHeight: height, clientHeight } }) => {
          if (isRestoring()) return;
          // The list itself scrolls when rows are measured, and then its height changes too.
          const wentUp = top < lastScroll.current.top && height === lastScroll.current.height;
          if (height - top - clientHeight < NEAR_PX) setFollows(true);
          else if (wentUp || top === 0) setFollows(false);
          lastScroll.current = { top, height };
          notePlace();
        }}
        onWheel={({ deltaY, currentTarget }) =>
          deltaY < 0 && currentTarget.scrollTop > 0 && setFollows(false)
        }
        itemContent={(_, item) => (
          <EventRow
            {...item}
            debug={view.debug}
            open={toggled.has(item.event.seq) !== (view.level === 'verbose' || view.search !== '')}
            onToggle={() => {
              setFollows(false);
              toggle(item.event.seq);
            }}
          />
        )}
      />
      {!follows && !isAtEnd && (
        <Button
          icon={ArrowDownToLine}
          className="absolute right-5 bottom-4 shadow-md"
          onClick={() => {
            setFollows(true);
            toTail();
          }}
        >
          Follow the tail
        </Button>
      )}
    </div>
  );
}

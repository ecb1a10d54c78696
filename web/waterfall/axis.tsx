import { type PointerEvent, type ReactNode, type RefObject, useState } from 'react';
import { useResizeObserver } from 'usehooks-ts';
import { formatExactly } from '../format';
import { lengthOf, type Span } from './spans';
import type { Timeline } from './timeline';
import { boxOf, shareOf, type Zoom } from './use-zoom';

const TICK_GAP_PX = 90;

interface Props {
  ref: RefObject<HTMLDivElement | null>;
  timeline: Timeline;
  zoom: Zoom;
}

/** The time scale, with its lines down through the rows. Dragging along it zooms. */
export function Axis({ ref, timeline, zoom: { view, show } }: Props): ReactNode {
  const { width = 600 } = useResizeObserver({ ref: ref as RefObject<HTMLDivElement> });
  const [drag, setDrag] = useState<Span>();
  const dragged = drag && { from: Math.min(drag.from, drag.to), to: Math.max(drag.from, drag.to) };
  const perPixel = lengthOf(view) / Math.max(width, 1);
  const placeAt = ({ clientX, currentTarget }: PointerEvent): number =>
    view.from + (clientX - currentTarget.getBoundingClientRect().left) * perPixel;

  return (
    <div ref={ref} className="relative h-full *:absolute">
      {timeline.folds.map((fold) => (
        <div
          key={fold.from}
          style={boxOf(timeline.placesOf(fold), view)}
          className="inset-y-0 border-x border-dashed border-edge bg-waiting/5"
        />
      ))}
      {timeline.ticks(view, TICK_GAP_PX * perPixel).map(({ place, elapsed }) => (
        <div
          key={elapsed}
          style={{ left: `${shareOf(place, view) * 100}%` }}
          className="inset-y-0 border-l pl-1.5 text-[11px] leading-8 whitespace-nowrap text-muted tabular-nums"
        >
          {formatExactly(elapsed)}
        </div>
      ))}
      {dragged && (
        <div style={boxOf(dragged, view)} className="inset-y-0 border-x border-accent bg-accent/10" />
      )}
      <div
        title="Drag to zoom"
        className="pointer-events-auto inset-x-0 h-8 cursor-col-resize touch-none"
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrag({ from: placeAt(event), to: placeAt(event) });
        }}
        onPointerMove={(event) => drag && setDrag({ ...drag, to: placeAt(event) })}
        onLostPointerCapture={() => {
          if (dragged && lengthOf(dragged) > 4 * perPixel) show(dragged);
          setDrag(undefined);
        }}
      />
    </div>
  );
}

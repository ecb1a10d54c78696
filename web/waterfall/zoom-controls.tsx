import { ChevronLeft, ChevronRight, Crosshair, Maximize, ZoomIn, ZoomOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../ui/button';
import { lengthOf, type Span } from './spans';
import { shareOf, type Zoom } from './use-zoom';

/** `selected` is the places of the selected step. Zooming keeps it in view. */
export function ZoomControls({ zoom, selected }: { zoom: Zoom; selected?: Span }): ReactNode {
  const { view, isZoomed, show, magnify, pan } = zoom;
  const anchor = selected ? Math.min(Math.max(shareOf((selected.from + selected.to) / 2, view), 0), 1) : 0.5;
  return (
    <div role="group" aria-label="Zoom" className="flex">
      <Button
        tone="quiet"
        icon={ChevronLeft}
        title="Earlier"
        disabled={!isZoomed}
        onClick={() => pan(-0.4)}
      />
      <Button tone="quiet" icon={ChevronRight} title="Later" disabled={!isZoomed} onClick={() => pan(0.4)} />
      <Button
        tone="quiet"
        icon={ZoomOut}
        title="Zoom out"
        disabled={!isZoomed}
        onClick={() => magnify(0.5, anchor)}
      />
      <Button tone="quiet" icon={ZoomIn} title="Zoom in" onClick={() => magnify(2, anchor)} />
      <Button
        tone="quiet"
        icon={Crosshair}
        title="Zoom to the step"
        disabled={!selected}
        onClick={() => selected && show(withMargin(selected))}
      />
      <Button
        tone="quiet"
        icon={Maximize}
        title="Show everything"
        disabled={!isZoomed}
        onClick={() => show()}
      />
    </div>
  );
}

export function withMargin(span: Span): Span {
  const margin = lengthOf(span) * 0.15;
  return { from: span.from - margin, to: span.to + margin };
}

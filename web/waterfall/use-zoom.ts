import { useState } from 'react';
import { lengthOf, type Span } from './spans';

const SHORTEST_MS = 10;

export interface Zoom {
  /** The places in view. */
  view: Span;
  isZoomed: boolean;
  /** Without a span, shows everything. */
  show: (span?: Span) => void;
  /** `anchor` stays where it is. It runs from 0 at the left edge to 1 at the right. */
  magnify: (factor: number, anchor: number) => void;
  /** By a share of the view's width. */
  pan: (share: number) => void;
}

export function useZoom(fullLength: number): Zoom {
  const [chosen, setChosen] = useState<Span>();
  const everything = { from: 0, to: Math.max(fullLength, SHORTEST_MS) };

  const confine = (span?: Span): Span | undefined => {
    if (!span || lengthOf(span) >= everything.to) return undefined;
    const length = Math.max(lengthOf(span), SHORTEST_MS);
    const from = Math.min(Math.max(span.from, 0), everything.to - length);
    return { from, to: from + length };
  };
  const move = (left: number, right: number): void =>
    setChosen((view = everything) =>
      confine({ from: view.from + left * lengthOf(view), to: view.to + right * lengthOf(view) }),
    );

  return {
    view: confine(chosen) ?? everything,
    isZoomed: chosen !== undefined,
    show: (span) => setChosen(confine(span)),
    magnify: (factor, anchor) => move(anchor * (1 - 1 / factor), (anchor - 1) * (1 - 1 / factor)),
    pan: (share) => move(share, share),
  };
}

/** Where a place is drawn: 0 at the view's left edge, 1 at its right. */
export function shareOf(place: number, view: Span): number {
  return (place - view.from) / lengthOf(view);
}

/** Cut off just outside the view, since a browser cannot draw a box that is millions of pixels wide. */
export function boxOf(places: Span, view: Span): { left: string; width: string } {
  const percent = (place: number): number => Math.min(Math.max(shareOf(place, view), -0.2), 1.2) * 100;
  return { left: `${percent(places.from)}%`, width: `${percent(places.to) - percent(places.from)}%` };
}

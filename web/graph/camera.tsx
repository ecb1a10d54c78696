import { Panel, useReactFlow } from '@xyflow/react';
import { Maximize, ZoomIn, ZoomOut } from 'lucide-react';
import { type ReactNode, type RefObject, useCallback, useEffect, useRef } from 'react';
import { useResizeObserver } from 'usehooks-ts';
import { Button } from '../ui/button';

export const MIN_ZOOM = 0.25;
const READABLE_ZOOM = 0.6;
const MARGIN = 24;

/** Centres a graph of this size. One too large to read whole is shown from its start. */
export function Camera({ width, height }: { width: number; height: number }): ReactNode {
  const { setViewport, zoomIn, zoomOut } = useReactFlow();
  const ref = useRef<HTMLDivElement>(null);
  const { width: roomX = 0, height: roomY = 0 } = useResizeObserver({
    ref: ref as RefObject<HTMLDivElement>,
  });

  const fit = useCallback(
    (leastZoom: number) => {
      const zoom = Math.max(
        Math.min((roomX - 2 * MARGIN) / width, (roomY - 2 * MARGIN) / height, 1),
        leastZoom,
      );
      const centre = (room: number, size: number): number => Math.max((room - size * zoom) / 2, MARGIN);
      void setViewport({ zoom, x: centre(roomX, width), y: centre(roomY, height) });
    },
    [setViewport, roomX, roomY, width, height],
  );
  useEffect(() => fit(READABLE_ZOOM), [fit]);

  return (
    <>
      <div ref={ref} className="pointer-events-none absolute inset-0" />
      <Panel position="bottom-left" className="flex card">
        <Button tone="quiet" icon={ZoomOut} title="Zoom out" onClick={() => void zoomOut()} />
        <Button tone="quiet" icon={ZoomIn} title="Zoom in" onClick={() => void zoomIn()} />
        <Button tone="quiet" icon={Maximize} title="Fit" onClick={() => fit(MIN_ZOOM)} />
      </Panel>
    </>
  );
}

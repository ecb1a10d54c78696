import { FoldHorizontal } from 'lucide-react';
import { type ReactNode, type RefObject, useRef } from 'react';
import { useEventListener } from 'usehooks-ts';
import { flatten, type RunTree } from '../../domain/run/tree';
import { StepList, type StepSelection } from '../steps/step-list';
import { Button } from '../ui/button';
import { useNow } from '../ui/time';
import { useUrlState } from '../ui/use-url-state';
import { Axis } from './axis';
import { Bar } from './bar';
import { Legend } from './legend';
import { type Span, spansOf, waitsOf } from './spans';
import { Timeline } from './timeline';
import { useZoom } from './use-zoom';
import { withMargin, ZoomControls } from './zoom-controls';

/** A narrow chart has no room for a name beside its bar, so the bar goes below. */
const ROW = '@max-lg:grid @max-lg:h-12 @max-lg:grid-cols-1 @max-lg:grid-rows-2';
const NAMES = 'shrink-0 @lg:w-56 @4xl:w-72';
/** The padding on the right is for the last bar's label. */
const TRACK = 'h-full min-w-0 flex-1 overflow-hidden pr-14 @max-lg:ml-4';
const ACTIVE = { passive: false };

export function Waterfall(selection: StepSelection): ReactNode {
  const { tree, selectedId } = selection;
  const [{ waits }, setParams] = useUrlState();
  const steps = flatten(tree);
  // The browser's clock may be behind the server's.
  const now = Math.max(
    useNow(tree.finishedAt ? null : 500),
    ...steps.map((step) => Date.parse(step.finishedAt ?? step.startedAt ?? step.createdAt)),
  );

  const idle = waitsOf(tree, now);
  const timeline = new Timeline(spansOf(tree, now).whole, waits === 'folded' ? idle : []);
  const zoom = useZoom(timeline.placeOf(timeline.whole.to));
  const placesOf = (step: RunTree): Span => timeline.placesOf(spansOf(step, now).whole);
  const selected = steps.find(({ id }) => id === selectedId);

  const chart = useRef<HTMLDivElement>(null);
  const axis = useRef<HTMLDivElement>(null);
  const onWheel = (event: WheelEvent): void => {
    const { left, width } = axis.current?.getBoundingClientRect() ?? { left: 0, width: 1 };
    // A pinch arrives as a wheel with Ctrl.
    if (event.ctrlKey || event.metaKey) {
      zoom.magnify(2 ** (-event.deltaY / 150), (event.clientX - left) / width);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      zoom.pan((event.deltaX || event.deltaY) / width);
    } else return;
    event.preventDefault();
  };
  useEventListener('wheel', onWheel, chart as RefObject<HTMLDivElement>, ACTIVE);

  return (
    <>
      <div ref={chart} className="relative flex min-h-0 flex-1 flex-col">
        <div
          aria-hidden
          className="pointer-events-none absolute inset-0 flex overflow-hidden select-none [scrollbar-gutter:stable]"
        >
          <div className={`gutter text-xs leading-8 text-muted @max-lg:hidden ${NAMES}`}>Step</div>
          <div className={TRACK}>
            <Axis ref={axis} timeline={timeline} zoom={zoom} />
          </div>
        </div>
        <div className="h-8 shrink-0 border-b" />
        <StepList {...selection} rowClass={ROW} nameClass={NAMES}>
          {(step) => (
            <div className={TRACK} onDoubleClick={() => zoom.show(withMargin(placesOf(step)))}>
              <Bar step={step} now={now} timeline={timeline} view={zoom.view} />
            </div>
          )}
        </StepList>
      </div>
      <div className="flex items-center gap-2 border-t py-1.5 pr-2 pl-4 md:pl-6">
        <Legend />
        <span className="flex-1" />
        {idle.length > 0 && (
          <Button
            tone="quiet"
            icon={FoldHorizontal}
            aria-pressed={waits === 'folded'}
            onClick={() => {
              zoom.show();
              setParams({ waits: waits === 'folded' ? '' : 'folded' });
            }}
          >
            Fold waits
          </Button>
        )}
        <ZoomControls zoom={zoom} selected={selected && placesOf(selected)} />
      </div>
    </>
  );
}

import { type KeyboardEvent, type MouseEvent, useMemo, useRef, useState } from 'react';
import { type ChangeData, type ChangeEventArgs, type EventMap, getChangeKey } from 'react-diff-view';
import { useEventCallback } from 'usehooks-ts';
import { type LineRange, rangeBetween } from './lines';

const STEPS: Partial<Record<string, number>> = { ArrowUp: -1, ArrowDown: 1 };

interface Picker {
  /** The lines that are being picked. */
  range: LineRange | undefined;
  gutterEvents: EventMap;
  codeEvents: EventMap;
}

/**
 * Picks a line by a click, and a range by dragging or with Shift. A finger can do neither, so its second tap ends a
 * range while `isUnwritten`, which says that the comment on the first is still empty.
 */
export function useLinePicker(
  lines: ChangeData[],
  isUnwritten: boolean,
  onPick: (range: LineRange) => void,
): Picker {
  const [range, setRange] = useState<LineRange>();
  /** The key of the line where a range begins. */
  const anchor = useRef<string>(undefined);
  const dragged = useRef<ChangeData>(undefined);

  const lineOf = (key: string | undefined): ChangeData | undefined =>
    lines.find((line) => getChangeKey(line) === key);
  const pick = (picked: LineRange): void => {
    setRange(undefined);
    onPick(picked);
  };

  const onClick = useEventCallback(({ change }: ChangeEventArgs, event: MouseEvent) => {
    if (!change) return;
    const isTap = (event.nativeEvent as PointerEvent).pointerType === 'touch';
    const isByKey = event.detail === 0;
    const goesOn = event.shiftKey || (isTap && isUnwritten) || (isByKey && range !== undefined);
    const first = (goesOn ? lineOf(anchor.current) : undefined) ?? change;
    anchor.current = getChangeKey(first);
    pick(rangeBetween(lines, first, change));
  });
  const onMouseDown = useEventCallback(({ change }: ChangeEventArgs, event: MouseEvent) => {
    dragged.current = event.button === 0 && change ? change : undefined;
  });
  const onMouseEnter = useEventCallback(({ change }: ChangeEventArgs, event: MouseEvent) => {
    if (!dragged.current || !change) return;
    if (event.buttons === 0) dragged.current = undefined;
    setRange(dragged.current && rangeBetween(lines, dragged.current, change));
  });
  const onMouseUp = useEventCallback(({ change }: ChangeEventArgs) => {
    const first = dragged.current;
    dragged.current = undefined;
    if (!first) return;
    if (change && change !== first) pick(rangeBetween(lines, first, change));
    else setRange(undefined);
  });
  const onKeyDown = useEventCallback(({ change }: ChangeEventArgs, event: KeyboardEvent<HTMLElement>) => {
    const step = STEPS[event.key];
    if (event.key === 'Escape') setRange(undefined);
    if (!step || !change) return;
    event.preventDefault();
    const buttons = [
      ...(event.currentTarget.closest('table')?.querySelectorAll<HTMLElement>('[data-line]') ?? []),
    ];
    const next = buttons[buttons.indexOf(event.target as HTMLElement) + step];
    if (!next) return;
    next.focus();
    if (!range) anchor.current = getChangeKey(change);
    const [first, last] = [lineOf(anchor.current), lineOf(next.dataset.line)];
    setRange(event.shiftKey && first && last ? rangeBetween(lines, first, last) : undefined);
  });

  const events = useMemo(
    () => ({
      gutterEvents: { onClick, onMouseDown, onMouseEnter, onMouseUp, onKeyDown },
      // A drag may stray from the numbers.
      codeEvents: { onMouseEnter, onMouseUp },
    }),
    [onClick, onMouseDown, onMouseEnter, onMouseUp, onKeyDown],
  );
  return { range, ...events };
}

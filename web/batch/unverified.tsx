import type { ReactNode } from 'react';
import type { Offer } from '../../domain/batch/offer';
import { describeUnverified } from '../../domain/batch/ticking';
import { Notice } from '../ui/notice';

interface Props {
  offer: Offer;
  waived: ReadonlySet<string>;
  onToggle?: (name: string) => void;
}

/** The commands that say nothing about the items, since they were red before them. */
export function Unverified({ offer, waived, onToggle }: Props): ReactNode {
  const { unverified: names, needsWaiver } = offer;
  if (names.length === 0) return null;
  return (
    <Notice tone="waiting">
      <p className="font-medium">{describeUnverified(offer)}</p>
      {needsWaiver &&
        names.map((name) => (
          <label key={name} className="flex items-center gap-2 py-1">
            <input
              type="checkbox"
              checked={waived.has(name)}
              disabled={!onToggle}
              onChange={() => onToggle?.(name)}
              className="size-4 shrink-0 accent-primary max-md:size-5"
            />
            Waive {name}
          </label>
        ))}
    </Notice>
  );
}

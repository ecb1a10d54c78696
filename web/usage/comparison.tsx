import type { ReactNode } from 'react';
import type { UsageGroup } from '../../domain/usage/usage';
import { largestOf, lengthOf, type Measure } from './measures';

interface Props {
  noun: string;
  groups: UsageGroup[];
  measures: Measure[];
}

/** A table whose cells are bars, so that it reads the same with eyes and with a screen reader. */
export function Comparison({ noun, groups, measures }: Props): ReactNode {
  const columns = measures.map((measure) => ({ ...measure, top: largestOf(measure, groups) }));
  return (
    <section aria-label={`By ${noun}`} tabIndex={0} className="overflow-x-auto card">
      <table className="w-full min-w-xl table-fixed">
        <thead>
          <tr className="border-b text-left *:px-4 *:py-2.5">
            <th scope="col" className="w-1/5 font-semibold">
              By {noun}
            </th>
            {columns.map(({ label }) => (
              <th key={label} scope="col" className="text-xs font-normal text-muted">
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="divide-y">
          {groups.map((group) => (
            <tr key={group.key} className="*:px-4 *:py-2">
              <th scope="row" className="text-left font-medium wrap-anywhere">
                {group.name}
              </th>
              {columns.map(({ label, valueOf, textOf, top, colour, isMoney }) => (
                <td key={label} className="whitespace-nowrap tabular-nums">
                  {textOf(group)}
                  <div aria-hidden className="mt-1 flex h-1.5 overflow-hidden rounded-full bg-hover">
                    <div className={colour} style={{ width: lengthOf(valueOf(group), top) }} />
                    {isMoney && group.unpricedRuns > 0 && <div className="w-5 shrink-0 hatched" />}
                  </div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

import type { ReactNode } from 'react';
import { BAR_COLOURS } from './bar';

const SWATCHES = {
  Queued: `h-1 ${BAR_COLOURS.queued}`,
  Waiting: 'h-2.5 hatched',
  Running: `h-2.5 ${BAR_COLOURS.running}`,
  Succeeded: `h-2.5 ${BAR_COLOURS.succeeded}`,
  Failed: `h-2.5 ${BAR_COLOURS.failed}`,
};

export function Legend(): ReactNode {
  return (
    <ul
      aria-label="Legend"
      className="flex gap-3.5 text-xs text-muted @max-3xl:*:nth-[n+4]:hidden @max-xl:hidden"
    >
      {Object.entries(SWATCHES).map(([name, swatch]) => (
        <li key={name} className="flex items-center gap-1.5">
          <span className={`w-3.5 rounded-xs ${swatch}`} />
          {name}
        </li>
      ))}
    </ul>
  );
}

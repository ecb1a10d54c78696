import type { ReactNode } from 'react';

export function Tag({ children }: { children: ReactNode }): ReactNode {
  return (
    <span className="max-w-40 shrink-0 truncate rounded border px-1.5 text-[11px] leading-4.5 font-normal text-muted">
      {children}
    </span>
  );
}

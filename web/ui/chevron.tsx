import clsx from 'clsx';
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';

export function Chevron({ open }: { open: boolean }): ReactNode {
  return (
    <ChevronRight
      size={14}
      className={clsx('shrink-0 text-muted transition-transform', open && 'rotate-90')}
    />
  );
}

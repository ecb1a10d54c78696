import clsx from 'clsx';
import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link } from 'react-router';

const TONES = {
  plain: 'border-edge bg-surface shadow-xs hover:bg-hover',
  primary: 'border-transparent bg-primary text-white shadow-xs hover:brightness-110',
  danger: 'border-edge bg-surface text-failed shadow-xs hover:bg-hover',
  quiet: 'border-transparent text-muted hover:bg-hover hover:text-ink',
};

interface Appearance {
  tone?: keyof typeof TONES;
  icon?: LucideIcon;
}

function classesOf(tone: Appearance['tone'] = 'plain', children: ReactNode, className?: string): string {
  return clsx(
    'inline-flex h-8 shrink-0 items-center justify-center gap-1.5 rounded-md border font-medium whitespace-nowrap',
    'transition-colors focus-visible:outline-offset-1 disabled:opacity-50 max-md:h-9',
    'aria-pressed:border-accent/40 aria-pressed:bg-selected aria-pressed:text-accent',
    children ? 'px-2.5' : 'w-8',
    TONES[tone],
    className,
  );
}

export interface ButtonProps extends Appearance, ComponentProps<'button'> {
  /** Given for a button that sends a request. Such a button takes a double click as one click. */
  busy?: boolean;
}

/** One without text needs a `title`, which also names it. */
export function Button({
  tone,
  icon: Icon,
  busy,
  disabled,
  className,
  onClick,
  children,
  ...props
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      aria-label={children ? undefined : props.title}
      disabled={busy === true || disabled}
      className={classesOf(tone, children, className)}
      onClick={(event) =>
        busy !== undefined && event.detail > 1 ? event.preventDefault() : onClick?.(event)
      }
      {...props}
    >
      {busy ? <LoaderCircle size={14} className="animate-spin" /> : Icon && <Icon size={14} />}
      {children}
    </button>
  );
}

export function LinkButton({
  tone,
  icon: Icon,
  className,
  children,
  ...props
}: Appearance & ComponentProps<typeof Link>): ReactNode {
  return (
    <Link
      aria-label={children ? undefined : props.title}
      className={classesOf(tone, children, className)}
      {...props}
    >
      {Icon && <Icon size={14} />}
      {children}
    </Link>
  );
}

import Anser from 'anser';
import clsx from 'clsx';
import type { ReactNode } from 'react';

/** The theme's own colours, since a terminal's are unreadable on one background or the other. */
const COLOURS: Record<string, string> = {
  black: 'text-muted',
  red: 'text-failed',
  green: 'text-succeeded',
  yellow: 'text-waiting',
  blue: 'text-running',
  magenta: 'text-magenta',
  cyan: 'text-cyan',
};
const DECORATIONS: Record<string, string> = {
  bold: 'font-bold',
  dim: 'text-muted',
  italic: 'italic',
  underline: 'underline',
  strikethrough: 'line-through',
};

export function Ansi({ text }: { text: string }): ReactNode {
  // A progress bar redraws its line, and only the last drawing counts.
  const drawn = text
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean))
    .join('\n');
  if (!drawn.includes('\x1b')) return drawn;

  const named = Anser.ansiToJson(drawn, { use_classes: true, remove_empty: true });
  const exact = Anser.ansiToJson(drawn, { remove_empty: true });
  return named.map(({ content, fg, bg, decorations }, index) => (
    <span
      key={index}
      className={clsx(
        colourOf(fg) ?? colourOf(bg),
        bg && 'bg-current/10',
        decorations.map((name) => DECORATIONS[name]),
      )}
      style={/palette|truecolor/.test(fg) ? { color: readable(exact[index]?.fg ?? '') } : undefined}
    >
      {content}
    </span>
  ));
}

function colourOf(name: string | null): string | undefined {
  return COLOURS[name?.split('-').at(-1) ?? ''];
}

function readable(rgb: string): string {
  return `color-mix(in oklab, rgb(${rgb}) 55%, var(--color-ink))`;
}

import type { ReactNode } from 'react';

/** Characters that draw nothing, or move the text around them. Tabs and the emoji selector are ordinary. */
const HIDDEN = /((?!\t|\uFE0F)[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

/** Text with its hidden characters spelled out, so that a reviewer reads what a compiler will. */
export function VisibleText({ text }: { text: string }): ReactNode {
  return text.split(HIDDEN).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <mark key={index} className="mx-px rounded-sm bg-waiting px-0.5 text-[10px] font-semibold text-surface">
        U+{part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}
      </mark>
    ),
  );
}

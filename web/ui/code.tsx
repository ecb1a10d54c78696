import type { ReactNode } from 'react';

/** Text as it is, and anything else as JSON. */
export function Code({ value }: { value: unknown }): ReactNode {
  return <CodeBox>{typeof value === 'string' ? value : JSON.stringify(value, null, 2)}</CodeBox>;
}

export function CodeBox({ children }: { children: ReactNode }): ReactNode {
  return (
    <pre
      tabIndex={0}
      className="max-h-80 overflow-y-auto rounded-md border bg-sunken px-2.5 py-2 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap"
    >
      {children}
    </pre>
  );
}

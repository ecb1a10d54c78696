import { Check, Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, type ButtonProps } from './button';
import { Code } from './code';
import { Section } from './page';
import { useBriefFlag } from './use-brief-flag';

export function CopyButton({ text, ...button }: { text: string } & ButtonProps): ReactNode {
  const [isCopied, setCopied] = useBriefFlag();
  return (
    <Button
      {...button}
      icon={isCopied ? Check : Copy}
      aria-live="polite"
      onClick={({ currentTarget }) => setCopied(copy(text, currentTarget))}
    >
      {isCopied ? 'Copied' : 'Copy'}
    </Button>
  );
}

export function CopyableCode({
  title,
  text,
  children,
}: {
  title: string;
  text: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <Section title={title} action={<CopyButton tone="quiet" text={text} />}>
      <Code value={text} />
      {children}
    </Section>
  );
}

/** Copies from a hidden field. It goes beside the button, since a dialog lets nothing outside it take the focus. */
function copy(text: string, button: HTMLElement): boolean {
  const field = Object.assign(document.createElement('textarea'), {
    value: text,
    readOnly: true,
    className: 'fixed size-px opacity-0',
  });
  button.after(field);
  field.select();
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- A page that came over plain HTTP has no navigator.clipboard.
  const isCopied = document.execCommand('copy');
  button.focus();
  field.remove();
  return isCopied;
}

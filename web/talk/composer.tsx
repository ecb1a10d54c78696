import { SendHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../ui/button';

interface Props {
  label: string;
  placeholder: string;
  action: string;
  describedBy?: string;
  text: string;
  onChange: (text: string) => void;
  canSend: boolean;
  isSending: boolean;
  onSend: () => void;
}

/** A field that grows with its text. Enter begins a new line, and with Ctrl or Command it sends. */
export function Composer({ text, canSend, isSending, onSend, ...props }: Props): ReactNode {
  const send = (): void => {
    if (canSend && !isSending) onSend();
  };
  return (
    <div className="flex items-end gap-2">
      <textarea
        rows={1}
        aria-label={props.label}
        aria-describedby={props.describedBy}
        aria-busy={isSending}
        placeholder={props.placeholder}
        value={text}
        readOnly={isSending}
        data-unsaved={text !== ''}
        onChange={(event) => props.onChange(event.target.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && send()}
        className="field-sizing-content control max-h-40 min-w-0 flex-1 resize-none py-[5px] max-md:py-[9px]"
      />
      <Button
        tone="primary"
        icon={SendHorizontal}
        busy={isSending}
        disabled={!canSend}
        onClick={send}
        className="max-md:h-10!"
      >
        {props.action}
      </Button>
    </div>
  );
}

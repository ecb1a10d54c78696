import { Dialog } from 'radix-ui';
import { type ReactNode, useId } from 'react';
import { Button } from './button';
import { CopyButton } from './copy-button';

interface Props {
  label: string;
  value: string;
  children: ReactNode;
}

/** The end of a dialog that has made a token or a link. */
export function ShownOnce({ label, value, children }: Props): ReactNode {
  const id = useId();
  return (
    <>
      <div className="space-y-2 p-5">
        <label htmlFor={id} className="block font-medium">
          {label}
        </label>
        <div className="flex gap-2">
          <input
            id={id}
            readOnly
            autoFocus
            value={value}
            onFocus={({ target }) => target.select()}
            className="control font-mono text-xs"
          />
          <CopyButton text={value} />
        </div>
        <p className="text-muted">{children}</p>
      </div>
      <div className="flex justify-end rounded-b-xl border-t bg-sunken px-5 py-3">
        <Dialog.Close asChild>
          <Button tone="primary">Done</Button>
        </Dialog.Close>
      </div>
    </>
  );
}

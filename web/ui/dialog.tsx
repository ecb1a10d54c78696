import clsx from 'clsx';
import { X } from 'lucide-react';
import { Dialog as Radix } from 'radix-ui';
import { type ReactNode, useRef, useState } from 'react';
import { Button, type ButtonProps } from './button';
import { type NeedsRole, useMay } from './use-may';

interface DialogProps {
  title: string;
  description?: string;
  wide?: boolean;
  open: boolean;
  onOpenChange: (open: boolean) => void;
  trigger?: ReactNode;
  children: ReactNode;
}

export function Dialog({ title, description, wide, trigger, children, ...state }: DialogProps): ReactNode {
  const content = useRef<HTMLDivElement>(null);
  const askBeforeDiscarding = (event: KeyboardEvent): void => {
    const isDirty = content.current?.querySelector('form[data-dirty=true]');
    if (isDirty && !confirm('Discard what you have entered?')) event.preventDefault();
  };
  return (
    <Radix.Root {...state}>
      {trigger && <Radix.Trigger asChild>{trigger}</Radix.Trigger>}
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 flex items-end justify-center bg-scrim md:items-start md:p-[6dvh]">
          <Radix.Content
            {...(!description && { 'aria-describedby': undefined })}
            ref={content}
            // A stray click or key must not throw away what was typed.
            onInteractOutside={(event) => event.preventDefault()}
            onEscapeKeyDown={askBeforeDiscarding}
            className={clsx(
              'relative flex max-h-[94dvh] w-full flex-col rounded-t-xl border bg-surface shadow-2xl md:max-h-full md:rounded-xl',
              wide ? 'md:max-w-2xl' : 'md:max-w-md',
            )}
          >
            <div className="border-b py-3.5 pr-12 pl-5">
              <Radix.Title className="text-[15px] font-semibold wrap-anywhere">{title}</Radix.Title>
              {description && (
                <Radix.Description className="mt-0.5 text-muted">{description}</Radix.Description>
              )}
            </div>
            {children}
            <Radix.Close asChild>
              <Button tone="quiet" icon={X} title="Close" className="absolute top-2 right-3" />
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface DialogButtonProps extends NeedsRole, Pick<DialogProps, 'title' | 'description' | 'wide'> {
  button: ButtonProps;
  children: (close: () => void) => ReactNode;
}

/** Its content exists only while it is open, so a form in it starts afresh each time. */
export function DialogButton({
  button,
  needs = 'member',
  children,
  ...dialog
}: DialogButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  if (!useMay(needs)) return null;
  return (
    <Dialog {...dialog} open={open} onOpenChange={setOpen} trigger={<Button {...button} />}>
      {open && children(() => setOpen(false))}
    </Dialog>
  );
}

import clsx from 'clsx';
import { X } from 'lucide-react';
import { Dialog as Radix } from 'radix-ui';
import {
  createContext,
  type Dispatch,
  type ReactNode,
  type SetStateAction,
  use,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import { useLocation } from 'react-router';
import { Button, type ButtonProps } from './button';
import { mayDiscard } from './unsaved';
import { type NeedsRole, useMay } from './use-may';

interface Heading {
  title: string;
  description?: string;
  wide?: boolean;
}

interface DialogProps extends Heading {
  open: boolean;
  onOpenChange: (open: boolean) => void;
  /** Gets the focus back. */
  opener?: HTMLElement;
  children: ReactNode;
}

export function Dialog({
  title,
  description,
  wide,
  open,
  onOpenChange,
  opener,
  children,
}: DialogProps): ReactNode {
  const content = useRef<HTMLDivElement>(null);
  return (
    <Radix.Root open={open} onOpenChange={(isOpen) => mayDiscard(content.current) && onOpenChange(isOpen)}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 flex items-end justify-center bg-scrim md:items-start md:p-[6dvh]">
          <Radix.Content
            {...(!description && { 'aria-describedby': undefined })}
            ref={content}
            // A click beside it is too easily a slip.
            onInteractOutside={(event) => event.preventDefault()}
            onCloseAutoFocus={() => opener?.focus()}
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

interface Contents extends Heading {
  children: (close: () => void) => ReactNode;
}

interface OpenDialog {
  buttonId: string;
  opener: HTMLElement;
  pathname: string;
  contents: Contents;
}

const SetOpenDialog = createContext<Dispatch<SetStateAction<OpenDialog | undefined>>>(() => undefined);

/**
 * Shows the dialog of any `DialogButton` inside it, until it is closed or the user goes to another page.
 * Pages update by themselves, so a button may disappear while someone types in its dialog.
 */
export function DialogHost({ children }: { children: ReactNode }): ReactNode {
  const [dialog, setDialog] = useState<OpenDialog>();
  const { pathname } = useLocation();
  if (dialog && dialog.pathname !== pathname) setDialog(undefined);
  // A slow request may end after its dialog was closed, and must not close another.
  const close = (): void => setDialog((open) => (open?.buttonId === dialog?.buttonId ? undefined : open));
  return (
    <SetOpenDialog value={setDialog}>
      {children}
      {dialog && (
        <Dialog key={dialog.buttonId} {...dialog.contents} open onOpenChange={close} opener={dialog.opener}>
          <DialogHost>{dialog.contents.children(close)}</DialogHost>
        </Dialog>
      )}
    </SetOpenDialog>
  );
}

/** A `DialogButton` inside this shows its dialog at once, and no button. */
export const OpenedElsewhere = createContext<{ close: () => void } | null>(null);

/** Its content exists only while it is open, so a form in it starts afresh each time. */
export function DialogButton({
  button,
  needs = 'member',
  ...contents
}: Contents & NeedsRole & { button: ButtonProps }): ReactNode {
  const buttonId = useId();
  const setDialog = use(SetOpenDialog);
  const { pathname } = useLocation();
  // An open dialog gets the props of each render, for as long as its button exists.
  useLayoutEffect(() => setDialog((open) => (open?.buttonId === buttonId ? { ...open, contents } : open)));
  const elsewhere = use(OpenedElsewhere);
  if (!useMay(needs)) return null;
  if (elsewhere) {
    return (
      <Dialog {...contents} open onOpenChange={elsewhere.close}>
        <OpenedElsewhere value={null}>
          <DialogHost>{contents.children(elsewhere.close)}</DialogHost>
        </OpenedElsewhere>
      </Dialog>
    );
  }
  return (
    <Button
      {...button}
      aria-haspopup="dialog"
      onClick={({ currentTarget: opener }) => setDialog({ buttonId, opener, pathname, contents })}
    />
  );
}

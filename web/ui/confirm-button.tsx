import type { ReactNode } from 'react';
import { DialogForm } from '../forms/form';
import type { ButtonProps } from './button';
import { DialogButton } from './dialog';
import type { NeedsRole } from './use-may';

interface Props extends NeedsRole {
  button: ButtonProps;
  question: string;
  confirmation: string;
  action: () => Promise<unknown>;
  children: ReactNode;
}

/** Asks before something that cannot be undone. */
export function ConfirmButton({ button, question, confirmation, action, needs, children }: Props): ReactNode {
  return (
    <DialogButton button={button} title={question} needs={needs}>
      {(close) => (
        <DialogForm initial={{}} submit={() => action().then(close)} action={confirmation} tone="danger">
          <div className="text-muted">{children}</div>
        </DialogForm>
      )}
    </DialogButton>
  );
}

import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Button, type ButtonProps } from './button';
import { Dialog } from './dialog';
import { Notice } from './notice';

/** A button that makes one request, and says why if it is refused. */
export function ActionButton({
  action,
  ...props
}: ButtonProps & { action: () => Promise<unknown> }): ReactNode {
  const { mutate, isPending, error, reset } = useMutation({ mutationFn: action });
  return (
    <>
      <Button {...props} busy={isPending} onClick={() => mutate()} />
      <Dialog title="That did not work" open={error !== null} onOpenChange={reset}>
        <div className="p-5">
          <Notice tone="failed">{error?.message}</Notice>
        </div>
      </Dialog>
    </>
  );
}

import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { RefusalNotice } from '../next-steps/refusal-notice';
import { Button, type ButtonProps } from './button';
import { Dialog } from './dialog';
import { type NeedsRole, useMay } from './use-may';

/** A button that makes one request, and says why if it is refused. */
export function ActionButton({
  action,
  needs = 'member',
  ...props
}: ButtonProps & NeedsRole & { action: () => Promise<unknown> }): ReactNode {
  const { mutate, isPending, error, reset } = useMutation({ mutationFn: action });
  if (!useMay(needs)) return null;
  return (
    <>
      <Button {...props} busy={isPending} onClick={() => mutate()} />
      <Dialog title="That did not work" open={error !== null} onOpenChange={reset}>
        <div className="p-5">{error && <RefusalNotice error={error} />}</div>
      </Dialog>
    </>
  );
}

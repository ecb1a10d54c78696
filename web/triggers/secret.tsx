import { KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { needsPasting } from '../../domain/trigger/git';
import { settingsInWords, type Trigger } from '../../domain/trigger/trigger';
import { api } from '../data/api';
import { DialogForm } from '../forms/form';
import { Button } from '../ui/button';
import { CopyableCode } from '../ui/copy-button';
import { DialogButton } from '../ui/dialog';
import { Facts } from '../ui/facts';
import { Notice } from '../ui/notice';
import { ExampleCall } from './example-call';
import { WebhookNotices } from './webhook-notices';

/** `children` is the button that continues from here. */
export function NewSecret({ trigger, children }: { trigger: Trigger; children: ReactNode }): ReactNode {
  return (
    <div className="space-y-4 overflow-y-auto p-5">
      <WebhookNotices trigger={trigger} />
      {needsPasting(trigger.webhooks) && (
        <>
          <Notice tone="waiting">Copy the secret now: it is not shown again.</Notice>
          <CopyableCode title="Address" text={trigger.hookUrl ?? ''} />
          <CopyableCode title="Secret" text={trigger.secret ?? ''} />
        </>
      )}
      <ExampleCall trigger={trigger} />
      <Facts layout="table" facts={settingsInWords(trigger)} />
      <div className="text-right">{children}</div>
    </div>
  );
}

export function RotateSecretButton({ trigger }: { trigger: Trigger }): ReactNode {
  return (
    <DialogButton wide title="Rotate the secret" button={{ icon: KeyRound, children: 'Rotate secret' }}>
      {(close) => <RotateSecretForm id={trigger.id} close={close} />}
    </DialogButton>
  );
}

function RotateSecretForm({ id, close }: { id: string; close: () => void }): ReactNode {
  const [rotated, setRotated] = useState<Trigger>();
  const rotate = (): Promise<void> => api.call('POST /triggers/:id/rotate-secret', id).then(setRotated);
  return rotated ? (
    <NewSecret trigger={rotated}>
      <Button tone="primary" onClick={close}>
        Done
      </Button>
    </NewSecret>
  ) : (
    <DialogForm initial={{}} submit={rotate} action="Rotate" tone="danger">
      <p className="text-muted">
        The old secret stops working at once. Calls fail until the sender has the new one.
      </p>
    </DialogForm>
  );
}

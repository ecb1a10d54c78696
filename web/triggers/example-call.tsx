import type { ReactNode } from 'react';
import { shellWord } from '../../domain/common/text';
import type { Trigger } from '../../domain/trigger/trigger';
import { CopyableCode } from '../ui/copy-button';

/** How to call a webhook. The command holds the secret only just after that was made. */
export function ExampleCall({ trigger: { kind, hookUrl, secret } }: { trigger: Trigger }): ReactNode {
  if (kind !== 'webhook' || !hookUrl) return null;
  const command = [
    `curl ${shellWord(hookUrl)}`,
    `-H ${secret ? shellWord(`Authorization: Bearer ${secret}`) : '"Authorization: Bearer $SECRET"'}`,
    "-H 'Idempotency-Key: event-1'",
    "-H 'Content-Type: application/json'",
    `-d '{"title": "An example"}'`,
  ];
  return (
    <CopyableCode title="Example call" text={command.join(' \\\n  ')}>
      <p className="text-xs text-muted">
        {!secret && "Set SECRET to the trigger's secret first. "}
        The JSON is the payload. Give each event its own Idempotency-Key: a call that repeats a key starts no
        second run. Without a key, every call counts as new.
      </p>
    </CopyableCode>
  );
}

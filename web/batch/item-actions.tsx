import { useQuery } from '@tanstack/react-query';
import { MessageCircleQuestion, RotateCcw, Square, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useMatch, useNavigate } from 'react-router';
import type { BatchItem } from '../../domain/batch/batch';
import { mayCancel, mayRetry, maySendBack } from '../../domain/batch/item-actions';
import { counted } from '../../domain/common/text';
import type { Run } from '../../domain/run/run';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { useDrafts } from '../diff/use-drafts';
import { TextArea } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { useAsking } from '../talk/queries';
import { ActionButton } from '../ui/action-button';
import { LinkButton } from '../ui/button';
import { ConfirmButton } from '../ui/confirm-button';
import { DialogButton } from '../ui/dialog';

interface Props {
  batchId: string;
  item: Pick<BatchItem, 'key' | 'title' | 'state' | 'runId'>;
}

/** What can be done to this item alone, in the state that it is in. */
export function ItemActions({ batchId, item }: Props): ReactNode {
  const follow = useFollow(batchId);
  const { key, title, state } = item;
  const retry = (): Promise<void> =>
    api.call('POST /runs/:id/batch/items/:name/retry', batchId, key).then(follow);
  return (
    <>
      {state === 'asking' && <AnswerButton item={item} />}
      <SendBackButton batchId={batchId} item={item} />
      {mayRetry(state) && (
        <ActionButton tone="quiet" icon={RotateCcw} aria-label={`Retry ${title}`} action={retry}>
          Retry
        </ActionButton>
      )}
      {mayCancel(state) && (
        <ConfirmButton
          button={{ tone: 'quiet', icon: Square, 'aria-label': `Cancel ${title}`, children: 'Cancel' }}
          question={`Cancel ${title}?`}
          confirmation="Cancel the item"
          action={() => api.call('POST /runs/:id/batch/items/:name/cancel', batchId, key)}
        >
          It is left out of the batch, and the items that need it are blocked. The others go on. You can retry
          it later.
        </ConfirmButton>
      )}
    </>
  );
}

/** A batch that has ended goes on in a new one, whose page then takes the place of its own. */
function useFollow(batchId: string): (run: Run) => Promise<void> {
  const navigate = useNavigate();
  const isOnItsPage = useMatch(`/runs/${batchId}`) !== null;
  return async ({ rootRunId }) => {
    if (isOnItsPage && rootRunId !== batchId) await navigate(`/runs/${rootRunId}`);
  };
}

function AnswerButton({ item: { title, runId } }: Pick<Props, 'item'>): ReactNode {
  const asking = useAsking().data?.find(({ parentRunId }) => parentRunId === runId);
  return (
    asking && (
      <LinkButton
        tone="primary"
        icon={MessageCircleQuestion}
        aria-label={`Answer ${title}`}
        to={`/runs/${asking.id}`}
      >
        Answer
      </LinkButton>
    )
  );
}

/** Not for a script, which reads no message. */
export function SendBackButton({ batchId, item: { key, title, state, runId } }: Props): ReactNode {
  const follow = useFollow(batchId);
  const { comments, clear } = useDrafts({ id: runId ?? '' });
  const spec = useQuery(queries.run(batchId)).data?.spec;
  const asked = spec?.type === 'batch' ? spec.items.find((each) => each.key === key) : undefined;
  if (!runId || !maySendBack(state) || !asked || asked.overrides.agent === 'command') return null;

  const label = comments.length > 0 ? `Send back with ${counted(comments.length, 'comment')}` : 'Send back';
  const send = async (text: string): Promise<void> => {
    const sent = await api.call('POST /runs/:id/messages', runId, { text: text.trim(), comments });
    clear();
    await follow(await api.call('GET /runs/:id', sent.runId));
  };
  return (
    <DialogButton
      wide
      button={{
        tone: comments.length > 0 ? 'plain' : 'quiet',
        icon: Undo2,
        'aria-label': `${label}: ${title}`,
        children: label,
      }}
      title={`Send back ${title}`}
      description="Its agent goes on from its work. The item is then proven and offered again."
    >
      {(close) => (
        <DialogForm initial={{ text: '' }} submit={({ text }) => send(text).then(close)} action={label}>
          <TextArea name="text" label="What should change?" rows={5} required={comments.length === 0} />
        </DialogForm>
      )}
    </DialogButton>
  );
}

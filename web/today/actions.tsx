import { Check, FileDiff, GitPullRequestArrow, RotateCcw, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { isApprover } from '../../domain/people/people';
import { SECTION_OF, type Work } from '../../domain/today/today';
import { isApproval } from '../../domain/workflow/trail';
import { SendBackButton } from '../batch/item-actions';
import { api } from '../data/api';
import { DiffButton } from '../diff/diff-button';
import { DialogForm } from '../forms/form';
import { Findings } from '../receipt/findings';
import { ActionButton } from '../ui/action-button';
import { LinkButton } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { Markdown } from '../ui/markdown';
import { useMay, useMe } from '../ui/use-may';

type Approval = NonNullable<Work['approval']>;

/** What a person may do to the work without leaving the page. */
export function Actions({ work }: { work: Work }): ReactNode {
  const { state, approval, batch, pullRequest } = work;
  if (approval) return <ApprovalActions work={work} approval={approval} />;
  if (state === 'done' || state === 'landed_unverified') return <DiffButton work={work} />;
  if (SECTION_OF[state] === 'failed') return <FailureActions work={work} />;
  return (
    state === 'pull_request' && (
      <>
        {!batch && pullRequest && <PullRequestButton {...pullRequest} />}
        <SendBack work={work} />
        <DiffButton work={work} />
      </>
    )
  );
}

export function PullRequestButton({ number, url }: NonNullable<Work['pullRequest']>): ReactNode {
  return (
    /^https?:/.test(url) && (
      <LinkButton icon={GitPullRequestArrow} to={url} target="_blank" rel="noreferrer">
        Pull request #{number}
      </LinkButton>
    )
  );
}

function ApprovalActions({ work, approval }: { work: Work; approval: Approval }): ReactNode {
  const { title, reason, findings } = work;
  const isMine = isApprover(approval, useMe()?.name ?? '');
  if (!useMay('member') || !isMine) return <DiffButton work={{ ...work, runId: approval.runId }} />;

  const choice = approval.choices.find(isApproval);
  return (
    <>
      {/* It asks first, since rows move as the night goes on, and a tap may meet another than was meant. */}
      {choice && (
        <DialogButton
          key={approval.runId}
          button={{ tone: 'primary', icon: Check, 'aria-label': `Approve ${title}`, children: 'Approve' }}
          title={`Approve ${title}?`}
        >
          {(close) => (
            <DialogForm
              initial={{}}
              submit={() => api.call('POST /runs/:id/decision', approval.runId, { choice }).then(close)}
              action="Approve"
            >
              <Markdown>{reason ?? 'The workflow goes on.'}</Markdown>
              <Findings lines={findings} />
            </DialogForm>
          )}
        </DialogButton>
      )}
      <LinkButton
        tone={choice ? 'plain' : 'primary'}
        icon={FileDiff}
        aria-label={`Review ${title}`}
        to={`/approvals?run=${approval.runId}`}
      >
        Review
      </LinkButton>
    </>
  );
}

function FailureActions({ work }: { work: Work }): ReactNode {
  const { state, title, runId, batch, pullRequest } = work;
  const retry = (): Promise<unknown> =>
    batch
      ? api.call('POST /runs/:id/batch/items/:name/retry', batch.id, batch.key)
      : api.call('POST /runs/:id/restart', runId ?? '', {});
  // A blocked item goes on by itself, and a retry would drop the work that is in a pull request.
  const mayRetry = state !== 'blocked' && !pullRequest;
  return (
    <>
      {mayRetry && (
        <ActionButton icon={RotateCcw} aria-label={`Retry ${title}`} action={retry}>
          Retry
        </ActionButton>
      )}
      {state !== 'blocked' && <SendBack work={work} />}
      <DiffButton work={work} />
    </>
  );
}

export function DismissButton({ work: { id, title } }: { work: Work }): ReactNode {
  return (
    <ActionButton
      tone="quiet"
      icon={X}
      title={`Dismiss ${title}`}
      className="-mr-1.5 max-md:-mt-2"
      action={() => api.call('POST /today/dismissals', { ids: [id] })}
    />
  );
}

function SendBack({ work: { runId, batch, title, pullRequest } }: { work: Work }): ReactNode {
  const state = pullRequest ? 'published' : 'failed';
  return batch && <SendBackButton batchId={batch.id} item={{ key: batch.key, title, state, runId }} />;
}

import { GitPullRequestArrow } from 'lucide-react';
import type { ReactNode } from 'react';
import { isReview, wentToReview } from '../../domain/policy/review';
import type { Run } from '../../domain/run/run';
import { api } from '../data/api';
import { DialogForm } from '../forms/form';
import { type GitChoice, GitWorkflowField, readGitChoice } from '../tasks/git-workflow-field';
import { ActionButton } from '../ui/action-button';
import { ConfirmButton } from '../ui/confirm-button';
import { DialogButton } from '../ui/dialog';
import { useOpenRun } from './use-open-run';

/** Shows where publishing has failed or needs a person, and for a task's work that has no pull request yet. */
export function PublishButton({ run }: { run: Run }): ReactNode {
  const openRun = useOpenRun();
  const publish = async (body = {}): Promise<void> =>
    openRun(await api.call('POST /runs/:id/publish', run.id, body));

  // A batch lands only by its approval.
  if (run.spec.type === 'batch' || run.spec.type === 'landing') return null;
  if (run.failure?.code === 'publish_failed') {
    return (
      <ActionButton tone="primary" icon={GitPullRequestArrow} action={publish}>
        Publish again
      </ActionButton>
    );
  }
  if (run.failure?.code === 'ci_unapproved') {
    return (
      <ConfirmButton
        button={{ tone: 'primary', icon: GitPullRequestArrow, children: 'Publish' }}
        question="Publish a change to the CI's own files?"
        confirmation="Publish"
        action={publish}
      >
        Once it is pushed, it runs with the CI's secrets. Read it under Changes first.
      </ConfirmButton>
    );
  }
  if (run.failure?.code === 'token_in_work') {
    return (
      <ConfirmButton
        button={{ icon: GitPullRequestArrow, children: 'Pass as fixtures' }}
        question="Are all of these tokens and keys made up?"
        confirmation="Pass and publish"
        action={() => publish({ passFixtures: true })}
      >
        The run's log lists them. They are pushed as they are, and the audit log records that you passed them.
        If one is real, revoke it instead.
      </ConfirmButton>
    );
  }
  const isUnmetReview = isReview(run) && (run.status === 'cancelled' || run.status === 'failed');
  if (run.failure?.code === 'policy_unmet' || isUnmetReview) {
    return (
      <ActionButton tone="primary" icon={GitPullRequestArrow} action={publish}>
        Review and publish
      </ActionButton>
    );
  }
  const { kind, spec, status, parentRunId, pullRequest, commit, originCommit } = run;
  const hasWork = status === 'succeeded' && commit !== originCommit;
  if (
    kind !== 'agent' ||
    spec.type !== 'sandbox' ||
    spec.snapshotId ||
    parentRunId ||
    pullRequest ||
    wentToReview(run) ||
    !hasWork
  ) {
    return null;
  }

  const initial: { gitWorkflow: GitChoice } = { gitWorkflow: 'pull_request' };
  return (
    <DialogButton
      button={{ icon: GitPullRequestArrow, children: 'Publish' }}
      title={`Publish ${run.title}`}
      description="The work is pushed as it is. The agent does not run again."
    >
      {() => (
        <DialogForm
          initial={initial}
          submit={({ gitWorkflow }) => publish(readGitChoice(gitWorkflow))}
          action="Publish"
        >
          <GitWorkflowField without="none" />
        </DialogForm>
      )}
    </DialogButton>
  );
}

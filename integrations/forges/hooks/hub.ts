// The webhooks of GitHub and Gitea, which differ in little but names.
import { z } from 'zod';
import { OWN_STATUS } from '../../../domain/forge/forge';
import { wordingOf } from '../../../domain/forge/issue';
import { validate } from '../../../domain/common/refusal';
import type { FollowUpEvent, GitReport, Ignored, PullRequestChange } from '../../../domain/trigger/git-event';
import { GITEA_DRAFT } from '../gitea';
import { Login, Text } from '../hub-shapes';
import { ignored, readPush, Sha } from './payload';

const Envelope = z.object({
  action: Text,
  sender: Login,
  repository: z.object({ full_name: z.string() }).nullish(),
});

const OnIssue = z.object({
  issue: z.object({
    number: z.int(),
    title: Text,
    body: Text,
    updated_at: z.string(),
    pull_request: z.object({}).nullish(),
  }),
  label: z.object({ name: z.string() }).nullish(),
});
const OnComment = OnIssue.extend({
  comment: z.object({ id: z.number(), body: Text, created_at: z.string().optional() }),
});
const OnPullRequest = z.object({
  pull_request: z.object({ number: z.int(), draft: z.boolean().nullish(), head: z.object({ sha: Sha }) }),
  changes: z.object({ title: z.object({ from: Text }).nullish() }).nullish(),
  review: z.object({ state: Text }).nullish(),
});
const OnStatus = z.object({ sha: Sha, state: z.string(), context: Text });
const OnCheckRun = z.object({ check_run: z.object({ head_sha: Sha, conclusion: Text }) });

const ACTIONS: Partial<Record<string, PullRequestChange['action']>> = {
  opened: 'opened',
  reopened: 'opened',
  synchronize: 'pushed',
  synchronized: 'pushed',
  ready_for_review: 'ready',
  labeled: 'labelled',
  label_updated: 'labelled',
};

/** A run that was cancelled, most often by a newer one, is no reason to start work. */
const FAILURES = ['failure', 'error', 'timed_out'];

export function readHubHook(forge: 'github' | 'gitea', name: string, payload: unknown): GitReport {
  const { action, sender, repository } = validate(Envelope, payload);
  const event = eventOf(name, action, sender, payload) ?? ignored(`Event ${name} ${action}`.trim());
  return { ...event, sender, source: { forge, repository: repository?.full_name ?? '' } };
}

function eventOf(
  name: string,
  action: string,
  sender: string,
  payload: unknown,
): FollowUpEvent | Ignored | undefined {
  switch (name) {
    case 'push':
      return readPush(payload);
    case 'issues': {
      if (ACTIONS[action] !== 'labelled') return undefined;
      const { issue, label } = validate(OnIssue, payload);
      const added =
        label && action === 'labeled' ? [{ id: issue.updated_at, label: label.name, by: sender }] : null;
      return {
        event: 'issue_labelled',
        number: issue.number,
        at: issue.updated_at,
        added,
        wording: wordingOf(issue),
      };
    }
    case 'issue_comment': {
      if (action !== 'created') return undefined;
      const { issue, comment } = validate(OnComment, payload);
      const kind = issue.pull_request ? 'pull_request' : 'issue';
      const { id, body, created_at: at } = comment;
      return {
        event: 'comment',
        thread: { kind, number: issue.number },
        id,
        body,
        at,
        wording: wordingOf(issue),
      };
    }
    case 'pull_request': {
      const { pull_request: pull, changes } = validate(OnPullRequest, payload);
      const leftDraft = GITEA_DRAFT.test(changes?.title?.from ?? '') && !pull.draft;
      const change = leftDraft ? 'ready' : ACTIONS[action];
      if (action === 'closed') return { ...ignored(`Event ${name} ${action}`), number: pull.number };
      return change && { event: 'pull_request', action: change, number: pull.number, commit: pull.head.sha };
    }
    // GitHub sends a single comment on a line, and a reply to one, as both of the first two. The rest are Gitea's.
    case 'pull_request_review':
    case 'pull_request_review_comment':
    case 'pull_request_comment':
    case 'pull_request_approved':
    case 'pull_request_rejected': {
      if (!['submitted', 'created', 'reviewed'].includes(action)) return undefined;
      const { pull_request: pull, review } = validate(OnPullRequest, payload);
      const asks = name === 'pull_request_rejected' || review?.state === 'changes_requested';
      return { event: asks ? 'changes_requested' : 'lines_commented', number: pull.number };
    }
    case 'status': {
      const { sha, state, context } = validate(OnStatus, payload);
      if (context === OWN_STATUS) return ignored("Runtree's own status");
      return FAILURES.includes(state) ? { event: 'checks_failed', commit: sha } : ignored(`Status ${state}`);
    }
    case 'check_run': {
      const { head_sha, conclusion } = validate(OnCheckRun, payload).check_run;
      const failed = action === 'completed' && FAILURES.includes(conclusion);
      return failed ? { event: 'checks_failed', commit: head_sha } : undefined;
    }
    default:
      return undefined;
  }
}

import { z } from 'zod';
import { wordingOf } from '../../../domain/forge/issue';
import { validate } from '../../../domain/common/refusal';
import type { GitEvent, GitReport, Ignored, PullRequestChange } from '../../../domain/trigger/git-event';
import { Text } from '../hub-shapes';
import { ignored, readPush, Sha } from './payload';

interface Change<Value> {
  previous?: Value | null;
  current: Value;
}

function change<Value>(value: z.ZodType<Value>): z.ZodOptional<z.ZodType<Change<Value>>> {
  return z.object({ previous: value.nullish(), current: value }).optional();
}

const Labels = z
  .array(z.object({ title: z.string() }))
  .transform((labels) => labels.map(({ title }) => title));
const Reviewers = z.array(z.object({ username: z.string(), state: Text }));

const Envelope = z.object({
  object_kind: Text,
  user: z.object({ username: z.string() }).nullish(),
  user_username: Text,
  project: z.object({ path_with_namespace: z.string() }).nullish(),
});

const Issue = z.object({ iid: z.int(), title: Text, description: Text });

const OnIssue = z.object({
  object_attributes: Issue.extend({ action: Text, updated_at: z.string() }),
  labels: Labels.default([]),
  changes: z.object({ labels: change(Labels) }).default({}),
});

const OnMergeRequest = z.object({
  object_attributes: z.object({
    iid: z.int(),
    action: Text,
    oldrev: Text,
    last_commit: z.object({ id: Sha }).nullish(),
  }),
  changes: z
    .object({ labels: change(Labels), draft: change(z.boolean()), reviewers: change(Reviewers) })
    .default({}),
});

const Numbered = z.object({ iid: z.int() }).nullish();
const OnNote = z.object({
  object_attributes: z.object({
    id: z.number(),
    note: Text,
    action: Text,
    created_at: z.string().optional(),
    system: z.boolean().nullish(),
  }),
  issue: Issue.nullish(),
  merge_request: Numbered,
});

const OnPipeline = z.object({
  object_attributes: z.object({ sha: Sha, status: z.string() }),
  merge_request: Numbered,
});

export function readGitLabHook(payload: unknown): GitReport {
  const { object_kind: kind, user, user_username, project } = validate(Envelope, payload);
  const sender = user?.username ?? user_username;
  const event = eventOf(kind, sender, payload) ?? ignored(`Event ${kind}`);
  return { ...event, sender, source: { forge: 'gitlab', repository: project?.path_with_namespace ?? '' } };
}

function eventOf(kind: string, sender: string, payload: unknown): GitEvent | Ignored | undefined {
  switch (kind) {
    case 'push':
      return readPush(payload);
    case 'issue':
      return issueEvent(sender, validate(OnIssue, payload));
    case 'merge_request':
      return mergeRequestEvent(sender, validate(OnMergeRequest, payload));
    case 'note':
      return noteEvent(validate(OnNote, payload));
    case 'pipeline': {
      const { object_attributes: pipeline, merge_request } = validate(OnPipeline, payload);
      if (pipeline.status !== 'failed') return ignored(`Pipeline ${pipeline.status}`);
      return { event: 'checks_failed', commit: pipeline.sha, pullRequestNumber: merge_request?.iid };
    }
    default:
      return undefined;
  }
}

function issueEvent(
  by: string,
  {
    object_attributes: { iid, title, description, action, updated_at: at },
    labels,
    changes,
  }: z.infer<typeof OnIssue>,
): GitEvent | undefined {
  const added = (action === 'open' ? labels : gained(changes.labels)).map((label) => ({ id: at, label, by }));
  const wording = wordingOf({ title, body: description });
  return added.length > 0 ? { event: 'issue_labelled', number: iid, at, added, wording } : undefined;
}

function mergeRequestEvent(
  sender: string,
  payload: z.infer<typeof OnMergeRequest>,
): GitEvent | Ignored | undefined {
  const { iid: number, last_commit, action: done } = payload.object_attributes;
  if (done === 'merge' || done === 'close') return { ...ignored('Event merge_request'), number };
  const { previous, current } = payload.changes.reviewers ?? {};
  const asks = (reviewers?: z.infer<typeof Reviewers> | null): boolean =>
    reviewers?.some(({ username, state }) => username === sender && state === 'requested_changes') ?? false;
  if (asks(current) && !asks(previous)) return { event: 'changes_requested', number };

  const action = actionOf(payload);
  return action && last_commit
    ? { event: 'pull_request', action, number, commit: last_commit.id }
    : undefined;
}

function actionOf({
  object_attributes: { action, oldrev },
  changes,
}: z.infer<typeof OnMergeRequest>): PullRequestChange['action'] | undefined {
  if (action === 'open' || action === 'reopen') return 'opened';
  if (action !== 'update') return undefined;
  if (oldrev) return 'pushed';
  if (changes.draft?.current === false) return 'ready';
  return gained(changes.labels).length > 0 ? 'labelled' : undefined;
}

function noteEvent({
  object_attributes: note,
  issue,
  merge_request,
}: z.infer<typeof OnNote>): GitEvent | undefined {
  const number = (issue ?? merge_request)?.iid;
  if (!number || note.system || note.action === 'update') return undefined;
  return {
    event: 'comment',
    thread: { kind: issue ? 'issue' : 'pull_request', number },
    id: note.id,
    body: note.note,
    at: note.created_at,
    wording: issue ? wordingOf({ title: issue.title, body: issue.description }) : undefined,
  };
}

function gained(labels?: Change<string[]>): string[] {
  return labels?.current.filter((label) => !labels.previous?.includes(label)) ?? [];
}

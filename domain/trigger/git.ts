import { z } from 'zod';
import { DURATION, durationSeconds } from '../common/duration';
import { Id } from '../common/shapes';
import { FORGE_NAMES, ForgeKind, type HookEvent } from '../forge/forge';
import { line } from '../common/text';

const MIN_POLL_SECONDS = 5;
export const DEFAULT_LABEL = 'runtree';
export const DEFAULT_COMMAND = '/runtree';
export const DEFAULT_MAX_FOLLOW_UPS = 3;

export const GitEventName = z.enum([
  'push',
  'pull_request',
  'issue_labelled',
  'comment',
  'changes_requested',
  'checks_failed',
  'follow_up',
]);
export type GitEventName = z.infer<typeof GitEventName>;

const Globs = z.array(line(250)).max(50).default([]);

export const GitSettings = z.strictObject({
  event: GitEventName.describe("`follow_up` starts nothing but follow-ups on Runtree's own pull requests"),
  branches: Globs.describe(
    "Globs, with `!` to leave out. For a pull request, its base. Default for a push or failed checks: the project's base branch",
  ),
  paths: Globs.describe('Globs, with `!` to leave out. One changed file must match'),
  labels: z
    .array(line(100))
    .max(50)
    .default([])
    .describe(`One of them must be there. Default for issue_labelled: ${DEFAULT_LABEL}`),
  command: line(50)
    .regex(/^[/@][\w-]+$/, 'must be one word that begins with / or @, such as /runtree')
    .default(DEFAULT_COMMAND)
    .describe('Begins a line of a comment'),
  maxFollowUps: z
    .int()
    .min(0)
    .max(20)
    .default(DEFAULT_MAX_FOLLOW_UPS)
    .describe(
      "How often reviews, commands, failed checks and a moved base may send one of Runtree's pull requests back to work",
    ),
  pollEvery: z
    .string()
    .trim()
    .regex(DURATION, { error: 'must be a duration with a unit, such as 30s or 5m', abort: true })
    .refine(
      (text) => (durationSeconds(text) ?? 0) >= MIN_POLL_SECONDS,
      `must be at least ${MIN_POLL_SECONDS}s`,
    )
    .nullable()
    .default(null)
    .describe(
      'Asks for pushes, labelled issues or the commands of `follow_up`, where no webhook can reach Runtree',
    ),
  registerWebhook: z
    .boolean()
    .default(true)
    .describe("Whether Runtree puts its webhook on each project's repository, where the token allows it"),
});
export type GitSettings = z.infer<typeof GitSettings>;

export const ProjectWebhook = z
  .object({
    projectId: Id,
    state: z
      .enum(['registered', 'app', 'polled', 'pending', 'manual'])
      .describe("With `manual`, events arrive only once a person enters the trigger's address and secret"),
    detail: z.string(),
  })
  .meta({ id: 'ProjectWebhook' });
export type ProjectWebhook = z.infer<typeof ProjectWebhook>;

/** The settings that mean something to some events only. */
export const NARROWING = ['branches', 'paths', 'labels', 'pollEvery'] as const;
export type Narrowing = (typeof NARROWING)[number];

export const SETTINGS_OF: Record<GitEventName, Narrowing[]> = {
  push: ['branches', 'paths', 'pollEvery'],
  pull_request: ['branches', 'paths', 'labels'],
  issue_labelled: ['labels', 'pollEvery'],
  comment: ['labels'],
  changes_requested: ['branches', 'paths', 'labels'],
  checks_failed: ['branches'],
  follow_up: ['pollEvery'],
};

export function canPoll({ event }: Pick<GitSettings, 'event'>): boolean {
  return SETTINGS_OF[event].includes('pollEvery');
}

/** What its webhook has to send. */
export function hookEventsOf({ event, maxFollowUps, pollEvery }: GitSettings): HookEvent[] {
  if (pollEvery) return [];
  const followed: HookEvent[] = maxFollowUps > 0 ? ['comment', 'changes_requested', 'checks_failed'] : [];
  return event === 'follow_up' ? followed : [event, ...followed];
}

/** Whether a person has to enter the trigger's address and secret somewhere. Any but a git trigger has no `webhooks`. */
export function needsPasting(webhooks: ProjectWebhook[] | undefined): boolean {
  return webhooks?.some(({ state }) => state === 'manual') ?? true;
}

/** One line for all projects that fare alike. */
export function webhooksInWords(webhooks: ProjectWebhook[], nameOf: (projectId: string) => string): string[] {
  return [...new Set(webhooks.map(({ detail }) => detail))].map((detail) => {
    const alike = webhooks.filter((each) => each.detail === detail);
    return `${alike.map(({ projectId }) => nameOf(projectId)).join(', ')}: ${detail}`;
  });
}

export function startingLabels({ labels }: Pick<GitSettings, 'labels'>): string[] {
  return labels.length > 0 ? labels : [DEFAULT_LABEL];
}

export function describeGit(settings: GitSettings): string {
  const { event, branches, paths, labels, command, pollEvery } = settings;
  const clause = (word: string, list: string[]): string =>
    list.length > 0 ? ` ${word} ${list.join(', ')}` : '';
  const polled = pollEvery ? `, polled every ${pollEvery}` : '';
  const onBranch = branches.join(', ') || 'the base branch';
  const narrowed = clause('into', branches) + clause('labelled', labels) + clause('that changes', paths);
  return {
    push: `On a push to ${onBranch}${clause('that changes', paths)}${polled}`,
    pull_request: `On a pull request${narrowed}`,
    issue_labelled: `When an issue is labelled ${startingLabels(settings).join(' or ')}${polled}`,
    comment: `When a comment says ${command}${clause('under the label', labels)}`,
    changes_requested: `When a review asks for changes to a pull request${narrowed}`,
    checks_failed: `When checks fail on ${onBranch}`,
    follow_up: `When Runtree's own pull request needs more work${polled}`,
  }[event];
}

/** The labels of the checkboxes in each forge's webhook form. */
const CHECKBOXES: Record<HookEvent, Record<ForgeKind, string[]>> = {
  push: { github: ['Pushes'], gitlab: ['Push events'], gitea: ['Push'] },
  pull_request: {
    github: ['Pull requests'],
    gitlab: ['Merge request events'],
    gitea: ['Pull Request', 'Pull Request Labeled', 'Pull Request Synchronized'],
  },
  issue_labelled: { github: ['Issues'], gitlab: ['Issues events'], gitea: ['Issue Labeled'] },
  comment: {
    github: ['Issue comments'],
    gitlab: ['Comments'],
    gitea: ['Issue Comment', 'Pull Request Comment'],
  },
  changes_requested: {
    github: ['Pull request reviews'],
    gitlab: ['Merge request events'],
    gitea: ['Pull Request Reviewed'],
  },
  checks_failed: { github: ['Check runs', 'Statuses'], gitlab: ['Pipeline events'], gitea: ['Statuses'] },
};

/** Lists the events to tick in the repository's webhook, where a person has to add that. */
export function gitInWords(trigger: GitSettings & { webhooks?: ProjectWebhook[] }): Record<string, string> {
  const { maxFollowUps, pollEvery, webhooks } = trigger;
  if (pollEvery) return {};
  const events = hookEventsOf(trigger);
  const boxes = ForgeKind.options.map((kind): [string, string] => [
    `Tick on ${FORGE_NAMES[kind]}`,
    [...new Set(events.flatMap((name) => CHECKBOXES[name][kind]))].join(', '),
  ]);
  return {
    'Follow-ups': maxFollowUps > 0 ? `up to ${maxFollowUps} on each of Runtree's pull requests` : 'none',
    ...(needsPasting(webhooks) && Object.fromEntries(boxes)),
  };
}

// What there is to see in the morning: a row for each piece of work, in sections by what needs a person.
import { z } from 'zod';
import { DAY_MS } from '../common/duration';
import { Id, Timestamp } from '../common/shapes';
import { LEVELS } from '../proof/output';
import { Question } from '../run/message';
import { Run } from '../run/run';

/** Work that has landed or finished is shown for this long. */
export const NEWS_MS = DAY_MS;
/** Long enough for a holiday weekend. Before that, a failure goes when it is tried again or dismissed. */
export const FAILURE_MS = 7 * DAY_MS;

export const SECTIONS = ['ready', 'questions', 'failed', 'working', 'landed', 'finished'] as const;
export type Section = (typeof SECTIONS)[number];

export const WorkState = z.enum([
  'approval',
  'offered',
  'pull_request',
  'asking',
  'failed',
  'blocked',
  'left_out',
  'landed_unverified',
  'working',
  'waiting',
  'landed',
  'done',
  'unchanged',
  'rejected',
  'closed',
  'cancelled',
]);
export type WorkState = z.infer<typeof WorkState>;

export const SECTION_OF: Record<WorkState, Section> = {
  approval: 'ready',
  offered: 'ready',
  pull_request: 'ready',
  asking: 'questions',
  failed: 'failed',
  blocked: 'failed',
  left_out: 'failed',
  landed_unverified: 'failed',
  working: 'working',
  waiting: 'working',
  landed: 'landed',
  done: 'finished',
  unchanged: 'finished',
  rejected: 'finished',
  closed: 'finished',
  cancelled: 'finished',
};

const WorkId = z
  .string()
  .regex(/^[0-9a-f-]{36}(:[\w.-]{1,64})?$/, 'must be the id of a row of Today')
  .describe('The same for all its attempts');

export const Work = z
  .object({
    id: WorkId,
    state: WorkState,
    title: z.string(),
    reason: z.string().nullable().describe('Why it is in that state'),
    nextSteps: Run.shape.failure.unwrap().shape.nextSteps.unwrap(),
    projectId: Id,
    runId: Id.nullable().describe('Its latest run. Null for an item that has not begun'),
    batch: z.object({ id: Id, title: z.string(), key: z.string() }).nullable().describe('For an item'),
    approval: z
      .object({
        runId: Id,
        message: z.string().nullable(),
        choices: z.array(z.string()).describe('Without those that the review policy denies the caller'),
        approvers: z.array(z.string()).nullable(),
        whoMayApprove: Run.shape.whoMayApprove,
        waivers: z.array(z.string()).describe('The unverified commands that an approval must waive'),
      })
      .nullable(),
    question: z.object({ ...Question.shape, runId: Id }).nullable(),
    queue: Run.shape.queue,
    issueNumber: z.int().nullable(),
    pullRequest: z.object({ number: z.int(), url: z.string() }).nullable(),
    findings: z
      .array(
        z.object({
          level: z.enum(['failed', ...LEVELS]),
          text: z.string(),
          detail: z.string().optional(),
          names: z.array(z.string()),
        }),
      )
      .describe('For work that is ready: its verdict and what the gates found, the worst first'),
    changes: Run.shape.changes,
    attempts: z.int(),
    totalCostUsd: z.number().describe('Of all its attempts'),
    unpricedRuns: Run.shape.unpricedRuns,
    at: Timestamp.describe('Since when it has been in that state'),
  })
  .meta({ id: 'Work' });
export type Work = z.infer<typeof Work>;

const Rows = z.array(Work);

export const Today = z
  .object({
    ready: Rows.describe('An approval waits, or a pull request is open'),
    questions: Rows,
    failed: Rows,
    working: Rows,
    landed: Rows,
    finished: Rows.describe('Work that has ended in any other way'),
    isCut: z.boolean().describe('Whether there is more work than these lists hold'),
  })
  .meta({ id: 'Today' });
export type Today = z.infer<typeof Today>;

export const TodayQuery = z.strictObject({ projectId: Id.optional() });
export type TodayQuery = z.infer<typeof TodayQuery>;

export const Dismissal = z.strictObject({ ids: z.array(WorkId).min(1).max(5000) }).meta({ id: 'Dismissal' });
export type Dismissal = z.infer<typeof Dismissal>;

export function rowsOf(today: Today): Work[] {
  return SECTIONS.flatMap((section) => today[section]);
}

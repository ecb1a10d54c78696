import type { Entry } from '../../domain/batch/backlog';
import { issueNumberIn, type IssueLink } from '../../domain/forge/issue';
import { repositoryOf } from '../../domain/forge/location';
import type { Project } from '../../domain/project/project';
import { shortId } from '../../domain/run/figures';
import type { Db } from '../../store/database';
import { selectScheduledTries, selectWorkInHand, type WorkInHand } from '../../store/work-in-hand';

const MAX_SCHEDULED_TRIES = 2;

/** Marks the entries whose issue or task is in work already. */
export async function skipWorkInHand<Each extends Pick<Entry, 'issue' | 'taskId' | 'skip'>>(
  db: Db,
  project: Project,
  entries: Each[],
): Promise<Each[]> {
  if (!entries.some(({ issue, taskId }) => issue ?? taskId)) return entries;
  const repository = repositoryOf(project);
  const subjectsOf = ({
    issue,
    taskId,
  }: {
    issue: IssueLink | null;
    taskId?: string | null;
  }): (string | number)[] =>
    [issue && (issueNumberIn(repository, issue) ?? issue.url), taskId].flatMap((subject) => subject ?? []);

  const inHand = await selectWorkInHand(db, project.id);
  const reasons = new Map(
    inHand.flatMap((work) => subjectsOf(work).map((subject) => [subject, reasonFor(work)])),
  );
  return entries.map((entry) => {
    const [reason] = subjectsOf(entry).flatMap((subject) => reasons.get(subject) ?? []);
    return reason && !entry.skip ? { ...entry, skip: { reason } } : entry;
  });
}

/** Otherwise a schedule would pay for an issue that cannot be done, or is not wanted, every night. */
export async function skipTriedIssues(db: Db, project: Project, entries: Entry[]): Promise<Entry[]> {
  const tries = await selectScheduledTries(
    db,
    project.id,
    entries.flatMap(({ number }) => number ?? []),
  );
  const reason = `${MAX_SCHEDULED_TRIES} scheduled batches have tried it as it is written. Edit it, or hand it over yourself.`;
  return entries.map((entry) => {
    const { number, handover, skip } = entry;
    const same = tries.find(
      (each) => each.number === number && each.title === handover?.title && each.body === handover.body,
    );
    return !skip && same && same.count >= MAX_SCHEDULED_TRIES ? { ...entry, skip: { reason } } : entry;
  });
}

function reasonFor({ rootRunId: id, isBatch, pullRequestUrl }: WorkInHand): string {
  return pullRequestUrl
    ? `Its pull request is open: ${pullRequestUrl}`
    : `It is in work already, in the ${isBatch ? 'batch' : 'run'} ${shortId({ id })}.`;
}

import { CommitId } from '../../domain/common/shapes';
import { isReview } from '../../domain/policy/review';
import { branchName } from '../../domain/publishing/branch-name';
import type { PublishTarget } from '../../domain/publishing/publication';
import type { Root } from '../../domain/run/stored';
import { headOf, type Remote, resolveRef } from '../../integrations/git/remote';
import type { Db } from '../../store/database';
import { findPublished } from '../../store/publications';
import type { History } from './history';

/** A branch keeps its name when its owner's title changes. `named` is the one that an end node asks for. */
export async function chooseTarget(
  db: Db,
  remote: Remote,
  history: History,
  named: string | undefined,
  signal: AbortSignal,
): Promise<PublishTarget> {
  const [first] = history;
  const { ownerId, subject } = ownerOf(first);
  const given = history.findLast(({ input }) => input.revision)?.input.revision?.branch ?? named;
  const base = await baseOf(remote, history, given, signal);
  if (given) return { ownerId, base, branch: given };

  // Work for another base is another pull request.
  const earlier = await findPublished(db, first, first.projectId, { ownerId, base });
  const isTaken = !earlier && (await findPublished(db, first, first.projectId, { ownerId }));
  const suffix = isTaken ? (history.at(-1) ?? first).id : ownerId;
  return { ownerId, base, branch: earlier?.branch ?? branchName(subject, suffix) };
}

/** Work that builds on a branch, or on an earlier run, only ever adds to it. */
export function startsAfresh(history: History, { branch, base }: PublishTarget): boolean {
  const buildsOn = (run: Root): boolean =>
    Boolean(run.input.revision) || run.baseCommit !== run.originCommit || branchOf(run) === branch;
  return branch !== base && !history.some((run) => !isReview(run) && buildsOn(run));
}

/** Runs with one owner share a branch. A run that an event triggered owns its branch itself. */
function ownerOf({ id, taskId, title, triggerKind, triggerContext, input }: Root): {
  ownerId: string;
  subject: string;
} {
  const subject = input.issue ? `${input.issue.number} ${input.issue.title}` : title;
  if (taskId && ['manual', 'schedule'].includes(triggerKind)) return { ownerId: taskId, subject };
  return { ownerId: triggerKind === 'schedule' ? String(triggerContext.triggerId) : id, subject };
}

/** The branch that the work began on. After a tag or a commit, or work on the target itself, it is the project's. */
async function baseOf(
  remote: Remote,
  history: History,
  target: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  const began = history.map(branchOf).findLast((name) => name && name !== target);
  if (began && (await headOf(remote, began, signal))) return began;
  return (await resolveRef(remote, history[0].spec.baseBranch, signal)).name.replace('refs/heads/', '');
}

/** A replay names the commit that its original began at, which says nothing of a branch. */
function branchOf({ spec: { ref } }: Root): string | undefined {
  return ref && !CommitId.safeParse(ref).success ? ref.replace(/^(refs\/heads|origin)\//, '') : undefined;
}

// From a piece of work to its row, or from a batch to a row for each item.
import type { ItemStanding } from '../batch/view';
import { pick } from '../common/pick';
import { paragraphs } from '../common/text';
import { describeApprovers } from '../policy/approvers';
import type { FollowedPullRequest, Standing } from '../pull-request/followed';
import { stoppedForHelp } from '../run/listening';
import { withNextSteps } from '../run/next-steps';
import { shownStatus } from '../run/shown-status';
import { ofType, type StoredRun } from '../run/stored';
import { type Facts, issueSubject, itemWorkId, type Surroundings } from './piece';
import { type Section, SECTION_OF, SECTIONS, type Today, type Work } from './today';

type Standpoint = Pick<Work, 'state'> & Partial<Work>;

const NOTHING = {
  reason: null,
  nextSteps: [],
  batch: null,
  approval: null,
  question: null,
  queue: null,
  findings: [],
};

const ON_BASE: Record<Standing, Standpoint> = {
  verified: { state: 'pull_request', reason: 'It has been verified again on the present base branch.' },
  base_failed: {
    state: 'pull_request',
    reason: 'Its base branch now fails by itself, so it cannot be verified there.',
  },
  conflict: { state: 'failed', reason: 'Its pull request now conflicts with the base branch.' },
  failed: { state: 'failed', reason: 'Its pull request no longer passes on the base branch.' },
};

/** Any other failure of a batch has a row of its own. */
const TOLD_BY_ITEMS = ['branches_failed', 'landed_unverified'];

/** Undefined for work that has aged out, or has been dealt with. */
export function rowOfPiece({ piece, latest, waiting }: Facts, around: Surroundings): Work | undefined {
  const { published } = piece;
  const row: Omit<Work, 'state'> = {
    ...NOTHING,
    ...pick(piece, 'id', 'title', 'attempts', 'totalCostUsd', 'unpricedRuns'),
    ...pick(latest, 'projectId', 'changes'),
    runId: latest.id,
    issueNumber: ('issue' in latest.spec && latest.spec.issue?.number) || null,
    pullRequest: published && pick(published, 'number', 'url'),
    at: latest.finishedAt ?? latest.createdAt,
  };
  if (!latest.finishedAt) return { ...row, ...(waiting[0] ? waitingOn(waiting[0]) : underWay(latest)) };

  const ended = { ...row, ...endOf(latest) };
  const isNews = !piece.isArchived && isShown(ended, around);
  const followed = published && around.pullRequests.get(published.url);
  // An attempt may come after its pull request was closed, or fail while that is open. What it has pushed itself is then not ready.
  const hasPushed = !!followed && followed.publishedAt.toISOString() >= latest.createdAt;
  const isLater = followed?.closedAt
    ? followed.closedAt.toISOString() < latest.createdAt
    : ended.state === 'failed' && (isNews || hasPushed);
  if (!followed || isLater) return isNews ? ended : undefined;

  const ofPullRequest = { ...row, ...standingOf(followed) };
  return isShown(ofPullRequest, whileOpen(around)) ? ofPullRequest : undefined;
}

/** The items come in order, each after those that it needs. */
export function rowsOfBatch(facts: Facts, items: ItemStanding[], around: Surroundings): Work[] {
  const { piece, latest } = facts;
  const ownRow = (): Work[] =>
    [rowOfPiece({ ...facts, piece: { ...piece, published: null } }, around) ?? []].flat();
  // Its items would all say the same, and not why.
  if (latest.finishedAt && items.every(({ runId }) => !runId) && latest.status !== 'succeeded') {
    return ownRow();
  }

  const rows = new Map<string, Work>();
  for (const item of items) {
    const id = itemWorkId(piece.id, item.key);
    // One that never began has been as it is since those that it needs have.
    const needsAt = item.needs.flatMap((key) => rows.get(key)?.at ?? []).sort();
    const { visitId, ...figures } = around.figures.get(id) ?? {
      ...{ visitId: null, attempts: 0, changes: null, totalCostUsd: 0, unpricedRuns: 0 },
      at: needsAt.at(-1) ?? latest.createdAt,
    };
    const lostAt = item.state === 'blocked' ? needsAt.at(-1) : facts.leftOutAt?.get(item.key);
    rows.set(item.key, {
      ...{ ...NOTHING, ...figures, id },
      ...(lostAt && lostAt > figures.at && { at: lostAt }),
      ...pick(item, 'title', 'reason', 'runId'),
      projectId: latest.projectId,
      batch: { id: latest.id, title: piece.title, key: item.key },
      issueNumber: item.issue?.number ?? null,
      pullRequest: item.pullRequest && pick(item.pullRequest, 'number', 'url'),
      ...standpointOf(item, facts, around),
    });
  }
  const published = new Set(items.filter(({ state }) => state === 'published').map(({ key }) => key));
  const shown = [...rows].flatMap(([key, row]) =>
    isShown(row, published.has(key) ? whileOpen(around) : around) ? row : [],
  );
  const isUntold = latest.failure && !TOLD_BY_ITEMS.includes(latest.failure.code);
  return isUntold ? [...ownRow(), ...shown] : shown;
}

/** What waits is in the order in which it came, so that a new row moves no other. The rest has the latest first. */
export function arrange(rows: Work[], isCut: boolean): Today {
  const times = new Map<string, string>();
  for (const { batch, state, at } of rows) {
    const key = batch && `${batch.id}:${SECTION_OF[state]}`;
    if (key && at > (times.get(key) ?? '')) times.set(key, at);
  }
  const rowsIn = (section: Section): Work[] => {
    // A batch's items stay together, in their own order.
    const timeOf = ({ batch, at }: Work): string => (batch && times.get(`${batch.id}:${section}`)) ?? at;
    const direction = section === 'ready' || section === 'questions' || section === 'working' ? 1 : -1;
    return rows
      .filter(({ state }) => SECTION_OF[state] === section)
      .sort((one, other) => direction * timeOf(one).localeCompare(timeOf(other)));
  };
  const sections = Object.fromEntries(SECTIONS.map((section) => [section, rowsIn(section)]));
  return { ...(sections as Record<Section, Work[]>), isCut };
}

/** A pull request that fails on its base waits for a person, and so does not age out. */
function whileOpen(around: Surroundings): Surroundings {
  return { ...around, failedSince: new Date(0) };
}

function isShown(
  { id, state, at, projectId, issueNumber, pullRequest }: Work,
  around: Surroundings,
): boolean {
  const section = SECTION_OF[state];
  if (section === 'landed' || section === 'finished') return at >= around.endedSince.toISOString();
  if (section !== 'failed') return true;
  const subjects = issueNumber && !pullRequest ? [id, issueSubject(projectId, issueNumber)] : [id];
  const isDismissed = subjects.some((subject) => (around.dismissedAt.get(subject) ?? '') > at);
  return !isDismissed && at >= around.failedSince.toISOString();
}

function waitingOn(run: StoredRun): Standpoint {
  const { id: runId, question } = run;
  if (question) return { state: 'asking', question: { ...question, runId }, at: question.askedAt };
  const approval = approvalOf(run);
  return {
    state: 'approval',
    reason: approval.message,
    approval,
    runId: run.rootRunId,
    changes: run.changes,
    at: run.createdAt,
  };
}

function approvalOf(run: StoredRun): NonNullable<Work['approval']> {
  const { message, choices, approvers, offer } = ofType(run, 'human').spec;
  return {
    runId: run.id,
    message: run.warning ?? (paragraphs(message ?? undefined, describeApprovers(run)) || null),
    choices,
    approvers,
    whoMayApprove: run.whoMayApprove,
    waivers: offer?.needsWaiver ? offer.unverified : [],
  };
}

function underWay({ status }: StoredRun): Standpoint {
  return { state: status === 'running' ? 'working' : 'waiting' };
}

function endOf(run: StoredRun): Standpoint {
  const { failure, message } = run;
  if (failure?.code === 'rejected') return { state: 'rejected' };
  if (failure) {
    const { nextSteps = [] } = withNextSteps(failure, run);
    const talk = stoppedForHelp(run) ? [{ action: 'message', runId: run.id } as const] : [];
    return { state: 'failed', reason: failure.message, nextSteps: [...talk, ...nextSteps] };
  }
  const status = shownStatus(run);
  return { state: status === 'cancelled' || status === 'unchanged' ? status : 'done', reason: message };
}

function standingOf(followed: FollowedPullRequest): Standpoint {
  const { state, closedAt, standing, checkedAt, publishedAt, openCheckRunId, head, commit } = followed;
  if (closedAt) {
    return { state: state === 'merged' ? 'landed' : 'closed', reason: null, at: closedAt.toISOString() };
  }
  const reason = head === commit ? null : 'Somebody has pushed to it since it was verified.';
  const open = { state: 'pull_request', reason, at: publishedAt.toISOString() } as const;
  const onBase = standing && ON_BASE[standing];
  if (openCheckRunId) {
    return {
      ...open,
      state: onBase?.state === 'failed' ? 'working' : open.state,
      reason: 'It or its base branch has moved, and it is being verified again.',
    };
  }
  return {
    ...open,
    ...onBase,
    ...(onBase?.state === 'failed' && checkedAt && { at: checkedAt.toISOString() }),
  };
}

function standpointOf(item: ItemStanding, { latest, waiting }: Facts, around: Surroundings): Standpoint {
  const { state, key, runId, landingId, pullRequest } = item;
  const followed = pullRequest && around.pullRequests.get(pullRequest.url);
  switch (state) {
    case 'asking': {
      const asking = waiting.find(
        ({ question, ancestorIds }) => question && ancestorIds.some((id) => id === runId),
      );
      return asking ? { ...waitingOn(asking), reason: null } : { state: 'working' };
    }
    case 'ready': {
      const asked = item.isOffered && waiting.find(({ kind }) => kind === 'human');
      if (asked) return { state: 'offered', approval: approvalOf(asked), at: asked.createdAt };
      const landing = waiting.find(
        (run) => run.type === 'landing' && run.spec.items.some((each) => each.key === key),
      );
      if (landing) return heldUp(landing);
      return {
        state: 'waiting',
        reason: item.reason ?? 'It is done, and will be put together with the others.',
      };
    }
    case 'published':
    case 'landed': {
      if (followed && state === 'published') return standingOf(followed);
      const landing = around.landings.get(landingId ?? '');
      if (landing?.hasFailed) return { state: 'landed_unverified', at: landing.at };
      const at = followed?.closedAt?.toISOString() ?? landing?.at;
      return { state: state === 'landed' ? 'landed' : 'done', ...(at && { at }) };
    }
    case 'left_out':
      if (item.leftOutBy) return { state: 'rejected' };
      if (followed?.state === 'closed') return standingOf(followed);
      return latest.status === 'cancelled' && latest.finishedAt
        ? { state: 'cancelled', at: latest.finishedAt }
        : { state };
    default:
      return { state };
  }
}

/** The forge's rules may ask for a review, which nobody gives unless they are told. */
function heldUp({ pullRequest, message, createdAt }: StoredRun): Standpoint {
  if (!pullRequest) return { state: 'waiting', reason: message };
  return {
    state: 'pull_request',
    reason: message,
    pullRequest: pick(pullRequest, 'number', 'url'),
    at: createdAt,
  };
}

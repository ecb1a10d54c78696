// A review or a failed check on a round's pull request goes to the items that it concerns. A moved base concerns them all.
import { hash } from 'node:crypto';
import {
  type Concerns,
  concernsOfChecks,
  concernsOfReview,
  describeUnclear,
  placesIn,
  type Pushed,
} from '../../domain/batch/concerns';
import { maySendBack } from '../../domain/batch/item-actions';
import { conflict } from '../../domain/common/refusal';
import { code, marker } from '../../domain/publishing/description';
import type { Publication, Revision } from '../../domain/publishing/publication';
import { feedbackOf } from '../../domain/run/feedback';
import type { Run } from '../../domain/run/run';
import { isModelWork } from '../../domain/run/spec';
import { type NodeRun, ofType, type StoredRun } from '../../domain/run/stored';
import { type Remark, textOfRemarks } from '../../domain/trigger/git-texts';
import { findLastVisit, loadItemRows, loadRevisions } from '../../store/batch-items';
import type { Db } from '../../store/database';
import { loadRun, readRun } from '../../store/runs';
import { commentOnce } from '../publishing/notice';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import {
  BoundReached,
  BranchBusy,
  notLatest,
  type RevisionRequest,
  revisionText,
  unanswered,
} from '../successors/revision-request';
import { changedFiles } from '../work/commits';
import { forgeOf, rootOf } from '../work/repository';
import { openSource } from '../work/source';
import { agentToSendBack } from '../workflows/sent-back';
import { readAuthorship } from './authorship';
import { cannotBe, type ChangePlan, changeItems, standingOf } from './change-items';
import type { Batch } from './enter-item';
import { reopenItem, reuseVisit } from './item-rows';

const GIT_TIMEOUT_MS = 120_000;

interface Round extends Publication {
  landing: StoredRun<'landing'>;
}

/** `publication` is the latest push of a landing. Returns the batch that does the work. */
export async function reviseRound(
  services: Services,
  requester: Requester,
  publication: Publication,
  request: RevisionRequest,
): Promise<Run> {
  const { db } = services;
  const { cause, commit, max } = request;
  const { rootRunId: batchId, projectId, branch } = publication;
  if (commit && commit !== publication.commit) throw notLatest(commit.slice(0, 8));
  // Refuses a run that has been deleted.
  await readRun(db, requester, batchId);
  const round = { ...publication, landing: ofType(await loadRun(db, publication.runId), 'landing') };
  if (round.landing.outcome === 'landed') throw conflict('The round has landed.');

  const plan =
    cause === 'base'
      ? planForBase(round, request)
      : planForItems(round, await assign(services, round, { ...request, cause }), { cause, max });
  return changeItems(services, requester, { batchId, request: ['revise', projectId, branch, cause] }, plan);
}

/** What no agent can be given is said on the pull request. */
async function assign(
  services: Services,
  round: Round,
  request: RevisionRequest & { cause: 'review' | 'checks' },
): Promise<Concerns['byItem']> {
  const { db } = services;
  const { cause, text, comments } = request;
  const remarks = comments
    ? unanswered(comments, await loadRevisions(db, round))
    : (request.remarks ?? [{ text }]);
  // One whose change was there already has no commit of its own.
  const items = round.landing.spec.items.filter(
    ({ commit }, index, all) => commit !== (all[index - 1]?.commit ?? round.origin),
  );
  const { byItem, unclear } = await concernsIn(services, round, items, { ...request, remarks });
  if (unclear.length > 0) await tell(services, round, describeUnclear(cause, unclear, items));

  for (const key of byItem.keys()) {
    if (isModelWork((await agentOf(db, round, key)).spec)) continue;
    byItem.delete(key);
    await tell(
      services,
      round,
      `This concerns ${code(key)}, which a script made, so no agent can take it up.`,
    );
  }
  if (byItem.size === 0) {
    throw conflict('No agent could be given it. The pull request has a comment that says why.');
  }
  return byItem;
}

async function concernsIn(
  services: Services,
  { landing, origin, commit }: Round,
  items: Pushed[],
  { cause, text, remarks, head = commit }: RevisionRequest & { remarks: Remark[] },
): Promise<Concerns> {
  await using source = await openSource(services, landing, AbortSignal.timeout(GIT_TIMEOUT_MS), [commit]);
  const files = new Set(await changedFiles(source, { from: origin, to: commit }));
  const places = cause === 'checks' ? placesIn(text, files) : undefined;
  const paths = (places ?? remarks).flatMap(({ path }) => (path && files.has(path) ? path : []));
  const authorship = await readAuthorship(source, commit, items, paths);
  if (places) return concernsOfChecks({ text }, places, items, authorship);
  // After somebody else's push, the numbers may be those of other lines.
  const placed = head === commit ? remarks : remarks.map((remark) => ({ ...remark, line: undefined }));
  return concernsOfReview(placed, items, authorship);
}

async function tell(
  services: Services,
  { landing, commit, pullRequestNumber }: Round,
  text: string,
): Promise<void> {
  const forge = await forgeOf(services, await rootOf(services.db, landing));
  if (!forge || !pullRequestNumber) return;
  const subject = marker('not taken up', commit, hash('sha256', text).slice(0, 16));
  await commentOnce(forge, { kind: 'pull_request', number: pullRequestNumber }, subject, text);
}

/** The limit on follow-ups holds for each item, as it would for a pull request of its own. */
function planForItems(
  round: Round,
  byItem: Concerns['byItem'],
  { cause, max }: { cause: 'review' | 'checks'; max: number },
): ChangePlan {
  return async (tx, latest, items) => {
    for (const key of byItem.keys()) {
      const item = standingOf(items, key);
      if (['waiting', 'working', 'asking'].includes(item.state)) throw busy(key);
      if (!maySendBack(item.state)) throw cannotBe('sent back', item);
      if (cause === 'checks' && !(await findPushedVisit(tx, latest, round, key))) {
        throw conflict(`The item ${key} has changed since those checks ran.`);
      }
      const revised = (await loadItemRows(tx, latest.id, key)).filter(
        (row) => causeOn(round, row) && !isForBase(round, row),
      );
      if (new Set(revised.map(originalOf)).size >= max) throw new BoundReached(`The item ${code(key)}`, max);
    }
    const add = async (batch: Batch, key: string): Promise<StoredRun> => {
      const remarks = byItem.get(key) ?? [];
      const commentIds = remarks.flatMap(({ id }) => id ?? []);
      const revision = {
        ...(await revisionOn(tx, round, key, { cause, text: textOfRemarks(remarks) })),
        commentIds,
      };
      return reopenItem(tx, batch, key, { cause, revision, feedback: feedbackOf(revision) });
    };
    return { keys: [...byItem.keys()], add };
  };
}

/** A new row of one item has all of its round put together, verified and pushed again. Their approvals hold. */
function planForBase(round: Round, { text, max }: RevisionRequest): ChangePlan {
  return async (tx, latest, items) => {
    const keys = round.landing.spec.items.map(({ key }) => key);
    const states = new Map(keys.map((key) => [key, standingOf(items, key).state]));
    const active = keys.find((key) =>
      ['waiting', 'working', 'asking', 'ready'].includes(states.get(key) ?? ''),
    );
    if (active && !latest.finishedAt) throw busy(active);
    // The first ones may be there only because these need them, and belong to an earlier round.
    const key = keys.findLast((each) => states.get(each) === 'published');
    const visit = key && (await findPushedVisit(tx, latest, round, key));
    if (!visit) throw conflict('The items of the pull request have changed since it was pushed.');
    const before = (await loadItemRows(tx, latest.id, key)).filter((row) => isForBase(round, row));
    if (before.length >= max) throw new BoundReached(round.branch, max);

    const input = { ...visit.input, revision: await revisionOn(tx, round, key, { cause: 'base', text }) };
    return { keys: [key], add: (batch) => reuseVisit(tx, batch, { ...visit, input }) };
  };
}

/** The item's last visit, if that is what the round has of it. */
async function findPushedVisit(
  db: Db,
  batch: Batch,
  { landing }: Round,
  key: string,
): Promise<NodeRun | undefined> {
  const visit = await findLastVisit(db, batch.id, key);
  const pushed = landing.spec.items.find((item) => item.key === key);
  const isPushed = visit && pushed && originalOf(visit) === originalOf(await loadRun(db, pushed.runId));
  return isPushed ? visit : undefined;
}

async function revisionOn(
  db: Db,
  round: Round,
  key: string,
  { cause, text }: Pick<Revision, 'cause' | 'text'>,
): Promise<Revision> {
  const { branch, base, pullRequestNumber } = round;
  const agent = await agentOf(db, round, key);
  return {
    cause,
    text: revisionText(text),
    branch,
    base,
    pullRequestNumber,
    resumes: cause !== 'base',
    agentRunId: agent.id,
  };
}

async function agentOf(db: Db, { landing }: Round, key: string): Promise<StoredRun> {
  const pushed = landing.spec.items.find((item) => item.key === key);
  const agent = pushed && (await agentToSendBack(db, await loadRun(db, pushed.runId)));
  if (!agent) throw new Error(`No agent made ${key} of the landing ${landing.id}`);
  return agent;
}

function causeOn({ branch }: Round, { input: { revision } }: StoredRun): Revision['cause'] | undefined {
  return revision?.branch === branch ? revision.cause : undefined;
}

function isForBase(round: Round, row: StoredRun): boolean {
  return causeOn(round, row) === 'base';
}

function originalOf({ id, reusedFromRunId }: StoredRun): string {
  return reusedFromRunId ?? id;
}

function busy(key: string): BranchBusy {
  return new BranchBusy('conflict', `The item ${key} is still at work.`);
}

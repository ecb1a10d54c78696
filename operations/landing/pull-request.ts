import { describeRound, type RoundDescription, whyNotInRound } from '../../domain/batch/round-description';
import { ForgeError, type PullRequest } from '../../domain/forge/forge';
import { type IssueLink, issueNumberIn } from '../../domain/forge/issue';
import { marker } from '../../domain/publishing/description';
import type { Forge } from '../../integrations/forges/forge';
import { loadItemRows } from '../../store/batch-items';
import type { Db } from '../../store/database';
import { recordPullRequestState } from '../../store/pull-requests';
import { loadRun } from '../../store/runs';
import { readItems } from '../batches/read';
import { announcePullRequest } from '../publishing/announce';
import { costOf } from '../publishing/history';
import { commentOnce } from '../publishing/notice';
import { openOrUpdate } from '../publishing/pull-request';
import { receiptOf } from '../receipts/read';
import type { Services } from '../services';
import type { Landing, Round } from './round';

/** Opens the round's pull request, or brings the open one up to date. Returns its number. */
export async function proposeRound(services: Services, round: Round, forge: Forge): Promise<number> {
  const { db, settings } = services;
  const { run, root, history, publication } = round;
  const { items = [], ...receipt } = await receiptOf(db, run);
  const body = describeRound({
    receipt,
    items: items.map((item) => ({ ...item, reference: referenceTo(forge, item.issue) })),
    others: await othersThan(db, run),
    runUrl: `${settings.publicUrl}/runs/${root.id}`,
    cost: costOf(history),
  });
  const title = run.spec.round > 1 ? `${root.title} (round ${run.spec.round})` : root.title;
  const found = await forge.findPullRequest(publication.branch);
  const pull = await openOrUpdate(forge, found, publication, { title, body });
  await announcePullRequest(services, run, pull);
  return pull.number;
}

async function othersThan(db: Db, { spec, rootRunId }: Landing): Promise<RoundDescription['others']> {
  const items = await readItems(db, rootRunId);
  const outside = items.filter(({ key }) => !spec.items.some((item) => item.key === key));
  const missing = new Set(outside.flatMap(({ key, state }) => (state === 'landed' ? [] : key)));
  const others = [];
  for (const item of outside) {
    const last = (await loadItemRows(db, rootRunId, item.key)).at(-1);
    const why = whyNotInRound({ item, last, missing: item.needs.filter((key) => missing.has(key)) });
    others.push({ title: item.title, why });
  }
  return others;
}

function referenceTo(forge: Forge, issue: IssueLink | null): string | undefined {
  const number = issue && issueNumberIn(forge.repository, issue);
  return number ? forge.closingReference(number) : issue?.url && `For <${issue.url}>`;
}

/** For a round that has landed, which no fault of the forge can change any more. */
export async function concludePullRequest(
  services: Services,
  { run, forge, publication }: Round,
): Promise<void> {
  const { origin, commit, branch } = publication;
  // An earlier landing may have left one open for changes that the base has got in another way.
  const isNeedless = commit === origin;
  if (!forge || !(isNeedless || (await loadRun(services.db, run.id)).pullRequest)) return;
  try {
    const pull = await forge.findPullRequest(branch);
    if (pull?.state === 'open' && isNeedless) {
      const thread = { kind: 'pull_request', number: pull.number } as const;
      await commentOnce(
        forge,
        thread,
        marker('needless', commit),
        `The base has all of this, as of ${commit}.`,
      );
      await forge.close(thread);
    } else if (pull) await noteState(services, run, pull);
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
  }
}

export async function noteState({ db }: Services, { projectId }: Landing, pull: PullRequest): Promise<void> {
  await db.$transaction((tx) => recordPullRequestState(tx, { ...pull, projectId }, pull.state));
}

import { describeRound } from '../../domain/batch/round-description';
import { type IssueLink, issueNumberIn } from '../../domain/forge/issue';
import { marker } from '../../domain/publishing/description';
import type { Forge } from '../../integrations/forges/forge';
import { announcePullRequest } from '../publishing/announce';
import { costOf } from '../publishing/history';
import { commentOnce } from '../publishing/notice';
import { openOrUpdate } from '../publishing/pull-request';
import { receiptOf } from '../receipts/read';
import type { Services } from '../services';
import type { Round } from './round';

/** Opens the round's pull request, or brings the open one up to date. Returns its number. */
export async function proposeRound(services: Services, round: Round, forge: Forge): Promise<number> {
  const { db, settings } = services;
  const { run, root, history, publication } = round;
  const { items = [], ...receipt } = await receiptOf(db, run);
  const body = describeRound({
    receipt,
    items: items.map((item) => ({ ...item, reference: referenceTo(forge, item.issue) })),
    others: [],
    runUrl: `${settings.publicUrl}/runs/${root.id}`,
    cost: costOf(history),
  });
  const title = run.spec.round > 1 ? `${root.title} (round ${run.spec.round})` : root.title;
  const found = await forge.findPullRequest(publication.branch);
  const pull = await openOrUpdate(forge, found, publication, { title, body });
  await announcePullRequest(services, run, pull);
  return pull.number;
}

function referenceTo(forge: Forge, issue: IssueLink | null): string | undefined {
  const number = issue && issueNumberIn(forge.repository, issue);
  return number ? forge.closingReference(number) : issue?.url && `For <${issue.url}>`;
}

/** For a round that the base has already, whose pull request an earlier landing may have left open. */
export async function closeIfNeedless({ forge, publication: { branch, commit } }: Round): Promise<void> {
  const pull = await forge?.findPullRequest(branch);
  if (!forge || pull?.state !== 'open') return;
  const thread = { kind: 'pull_request', number: pull.number } as const;
  await commentOnce(
    forge,
    thread,
    marker('needless', commit),
    `The base has all of this already, as of ${commit}.`,
  );
  await forge.close(thread);
}

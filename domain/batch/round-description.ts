// What Runtree writes on a forge about a round. As everywhere, text from a person or an agent is set as code.
import { counted, fenced, paragraphs, shorten } from '../common/text';
import { code, describeFindingLine, signature, type WorkSummary, wrap } from '../publishing/description';
import type { ItemEntry, Receipt } from '../receipt/receipt';
import { CLAIM, linesOf, MARKS } from '../receipt/wording';
import type { ItemState } from './batch';
import { type ItemResult, whyNot } from './item-result';

/** GitHub takes 65,536 characters, and the others more. */
const MAX_LENGTH = 60_000;
const MAX_FINDINGS = 20;

/** The first that fits is taken. The last fits a batch of any size. */
const DETAILS = [
  { title: 200, claim: 2000, findings: 'all', why: 400 },
  { title: 120, claim: 400, findings: 'doubts', why: 200 },
  { title: 80, claim: 0, findings: 'doubts', why: 120 },
  { title: 60, claim: 0, findings: 'counted', why: 80 },
] as const;
type Detail = (typeof DETAILS)[number];

export interface RoundDescription extends Omit<WorkSummary, 'summaries'> {
  receipt: Pick<
    Receipt,
    'commit' | 'originCommit' | 'verdict' | 'findings' | 'gates' | 'defaults' | 'approvers' | 'waived'
  >;
  /** `reference` closes the item's issue, or else links it. */
  items: (ItemEntry & { reference?: string })[];
  /** The batch's items that are not in this round. */
  others: { title: string; why: string }[];
}

export function describeRound(round: RoundDescription): string {
  let text = '';
  for (const detail of DETAILS) {
    text = paragraphs(
      describeWhole(round),
      listItems(round, detail),
      listOthers(round, detail),
      signature(round),
    );
    if (text.length <= MAX_LENGTH) break;
  }
  return text;
}

function describeWhole({ receipt, items }: RoundDescription): string {
  const { commit, originCommit, approvers, waived = [] } = receipt;
  return paragraphs(
    `**What Runtree found** on ${commit.slice(0, 8)}, which is ${counted(items.length, 'item')} together on ${originCommit.slice(0, 8)}`,
    linesOf(receipt).slice(0, MAX_FINDINGS).map(describeFindingLine).join('\n'),
    approvers.length > 0 && `Approved by ${approvers.map(code).join(', ')}.`,
    waived
      .map(({ command, by }) => `${code(by)} has waived ${code(command)}, which stays unverified.`)
      .join('\n'),
  );
}

function listItems({ items }: RoundDescription, detail: Detail): string {
  const entries = items.map((item, index) => {
    const doubts = item.findings.filter(({ level }) => level === 'warning' || level === 'unknown');
    const facts = [code(shorten(item.title, detail.title)), item.reference, `$${item.costUsd.toFixed(2)}`];
    if (detail.findings === 'counted' && doubts.length > 0) {
      facts.push(`${MARKS.warning} ${counted(doubts.length, 'finding')}`);
    }

    const findings = {
      all: item.findings,
      doubts: doubts.map((doubt) => ({ ...doubt, detail: undefined })),
      counted: [],
    };
    const claim = detail.claim > 0 && item.claim && fenced(wrap(shorten(item.claim.trim(), detail.claim)));
    return paragraphs(
      `**${index + 1}.** ${facts.filter(Boolean).join(' · ')}`,
      findings[detail.findings].map(describeFindingLine).join('\n'),
      claim ? `${CLAIM}:\n\n${claim}` : undefined,
    );
  });
  return paragraphs(
    '### Items',
    detail.claim === 0 && "The run has each item's findings, and its agent's claim.",
    ...entries,
  );
}

function listOthers({ others }: RoundDescription, detail: Detail): string | undefined {
  const lines = others.map(
    ({ title, why }) => `- ${code(shorten(title, detail.title))}: ${shorten(why, detail.why)}`,
  );
  return lines.length > 0 ? paragraphs('### Not in this pull request', lines.join('\n')) : undefined;
}

const ELSEWHERE: Partial<Record<ItemState, string>> = {
  waiting: 'Its work has not begun.',
  working: 'Its agent is still working.',
  asking: 'Its agent waits for an answer.',
  ready: 'It was not chosen for this round.',
  published: 'It is in another pull request.',
  landed: 'It has landed already.',
};

/** Not the item's own reason, which may reveal details of the install. */
export function whyNotInRound({ item, last, missing }: Omit<ItemResult, 'url'>): string {
  return ELSEWHERE[item.state] ?? whyNot(item, last, missing);
}

export interface ItemReport {
  base: string;
  /** With which the base took the item, where the landing knows that. */
  commit: string | null;
  wasThere: boolean;
  isVerifiedTree: boolean;
  pullRequestUrl?: string;
  runUrl: string;
}

export function describeLanded({
  base,
  commit,
  wasThere,
  isVerifiedTree,
  pullRequestUrl,
  runUrl,
}: ItemReport): string {
  const how = `${commit ? ` with ${commit}` : ''}${pullRequestUrl ? `, through ${pullRequestUrl}` : ''}`;
  return paragraphs(
    wasThere
      ? `The change for this issue was there already, and ${code(base)} has it.`
      : `This has landed on ${code(base)}${how}`,
    !isVerifiedTree &&
      '**That commit is not the one that was verified**, since something changed just before the merge.',
    `[The run in Runtree](${runUrl})`,
  );
}

export function describePublished({ pullRequestUrl, runUrl }: ItemReport): string {
  return paragraphs(
    `The work is approved, and is in ${pullRequestUrl ?? 'a branch'}`,
    `[The run in Runtree](${runUrl})`,
  );
}

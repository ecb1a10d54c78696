// What Runtree writes on a forge. Text from a person or an agent is set as code, where no forge looks for
// mentions, closing keywords or quick actions.
import { OWN_MARKER } from '../forge/forge';
import type { DecisionEntry, GateEntry, Receipt } from '../receipt/receipt';
import { CLAIM, type Line, linesOf, MARKS } from '../receipt/wording';
import { describeLeftAside, type LeftAside } from '../run/left-aside';
import { stoppedForHelp } from '../run/listening';
import type { Run } from '../run/run';
import { type ShownStatus, shownStatus } from '../run/shown-status';
import { fenced, KB, paragraphs, shorten, someOf } from '../common/text';
import { maskTokens } from '../tokens/mask';
import type { Publication } from './publication';
import { fillTemplate } from './template';

/** GitHub takes 65,536 characters, and the others more. */
const MAX_SUMMARIES_LENGTH = 24 * KB;
const MAX_FINDINGS = 20;
const MAX_NAMED = 5;
const MAX_NAME_LENGTH = 150;
const MAX_VERDICTS = 50;
const MAX_LEFT_ASIDE = 10;

const ENDINGS: Partial<Record<ShownStatus, string>> = {
  cancelled: 'was cancelled',
  unchanged: 'ended without a change',
};

export interface WorkSummary {
  runUrl: string;
  /** The agents' last words, oldest first. */
  summaries: string[];
  cost: Pick<Run, 'totalCostUsd' | 'unpricedRuns'>;
}

export interface Description extends WorkSummary {
  receipt: Pick<Receipt, 'commit' | 'verdict' | 'findings' | 'gates' | 'decisions'>;
  leftAside?: LeftAside[];
  /** A closing reference, or the address of an issue elsewhere. */
  issue?: string;
  /** The repository's, and the description that this one replaces. */
  template?: { text: string; earlier?: string };
}

/** An HTML comment that marks a text as Runtree's, and says which text it is. */
export function marker(...subject: string[]): string {
  return `${OWN_MARKER} ${subject.join(' ')} -->`;
}

export const PULL_REQUEST_MARKER = marker('pull request');

export function describePullRequest({
  receipt,
  leftAside = [],
  issue = '',
  template,
  ...work
}: Description): string {
  const findings = linesOf(receipt).slice(0, MAX_FINDINGS).map(describeFindingLine);
  const verdicts = [...receipt.gates.map(describeGate), ...receipt.decisions.map(describeDecision)];
  const quoted = quoteSummaries(work.summaries);
  const summary = paragraphs(quoted.length > 0 && `**${CLAIM}**`, ...quoted);
  const checks = paragraphs(
    `**What Runtree found** on ${receipt.commit.slice(0, 8)}`,
    findings.join('\n'),
    verdicts.length > 0 && `**Gates and approvals**\n\n${verdicts.slice(0, MAX_VERDICTS).join('\n')}`,
    listLeftAside(leftAside),
  );
  return paragraphs(
    template
      ? fillTemplate(template.text, { summary, checks, issue }, template.earlier)
      : paragraphs(checks, summary, issue),
    signature(work),
  );
}

export function describeHeldBack({ commit, branch }: Publication, work: WorkSummary): string {
  return paragraphs(
    `Runtree has newer work (${commit.slice(0, 8)}), and has not pushed it, since that would drop commits from ${code(branch)}. The run has the diff. Runtree pushes again once this branch has been merged and deleted.`,
    ...quoteSummaries(work.summaries),
    signature(work),
  );
}

/** Most failures' messages are left out: they may reveal details of the install, and the forge may be public. */
export function describeResult(run: Run, work: WorkSummary): string {
  const ended = ENDINGS[shownStatus(run)] ?? run.status;
  const result = `The run ${run.failure ? `failed (${code(run.failure.code)})` : ended}. ${locateWork(run)}`;
  return paragraphs(result, askForHelp(run), ...quoteSummaries(work.summaries), signature(work));
}

/** Why an agent gave up is in its own words, like its summary. */
function askForHelp(run: Run): string | undefined {
  const ending = stoppedForHelp(run);
  if (run.failure?.code === 'gave_up') return fenced(wrap(maskTokens(run.failure.message)));
  return ending && `${ending}. Its work is kept, and it goes on if you write to it on the run's page.`;
}

function locateWork(run: Run): string {
  const { pullRequest, branch, changes } = run;
  if (shownStatus(run) === 'unchanged' && !branch) return 'Nothing was pushed.';
  if (pullRequest) return `${branch ? 'The work is in' : 'The work was not pushed to'} ${pullRequest.url}`;
  if (branch) return `The work is on the branch ${code(branch)}.`;
  return `Nothing was ${changes?.files ? 'pushed' : 'changed'}.`;
}

function listLeftAside(all: LeftAside[]): string | false {
  const lines = all
    .slice(0, MAX_LEFT_ASIDE)
    .map((aside) => `- ${code(shorten(describeLeftAside(aside), KB))}`);
  if (all.length > lines.length) lines.push(`- and ${all.length - lines.length} more`);
  return (
    all.length > 0 &&
    `**Left aside, and not in this pull request.** The run has what was kept.\n\n${lines.join('\n')}`
  );
}

export function describeFindingLine({ level, text, detail, names }: Line): string {
  const shown = names.slice(0, MAX_NAMED).map((name) => code(shorten(name, MAX_NAME_LENGTH)));
  const named = names.length > 0 ? `: ${someOf(shown, names.length)}` : '';
  const words = level === 'failed' || level === 'warning' ? `**${text}**` : text;
  return `- ${MARKS[level]} ${words}${named}.${detail ? ` ${detail}` : ''}`;
}

function describeGate({ name, verdict }: GateEntry): string {
  return `- ${code(name)}: ${verdict === 'passed' ? verdict : `**${verdict}**`}`;
}

function describeDecision({ name, by, choice }: DecisionEntry): string {
  return `- ${code(name)}: ${by ? `${code(by)} chose ${code(choice)}` : `**${choice}**`}`;
}

function quoteSummaries(summaries: string[]): string[] {
  const share = Math.floor(MAX_SUMMARIES_LENGTH / summaries.length);
  return summaries.map((summary, index) =>
    paragraphs(index > 0 && '**Then**', fenced(wrap(shorten(summary.trim(), share)))),
  );
}

/** A forge does not wrap code. */
export function wrap(text: string): string {
  return text.replace(/^.{101,}$/gm, (long) => long.replace(/(.{1,100}|\S+)(?: +|$)/g, '$1\n').trimEnd());
}

export function signature({
  runUrl,
  cost: { totalCostUsd, unpricedRuns },
}: Omit<WorkSummary, 'summaries'>): string {
  const cost = `$${totalCostUsd.toFixed(2)}${unpricedRuns > 0 ? ', and calls that have no price' : ''}`;
  return `[The run in Runtree](${runUrl}) · Cost: ${cost}`;
}

export function code(text: string): string {
  return `\`${text.replace(/[`\s]+/g, ' ')}\``;
}

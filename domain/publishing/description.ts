// What Runtree writes on a forge. Text from a person or an agent is set as code, where no forge looks for
// mentions, closing keywords or quick actions.
import { OWN_MARKER } from '../forge/forge';
import { nameOfChoice } from '../run/candidates';
import { describeLeftAside, type LeftAside } from '../run/left-aside';
import type { Run } from '../run/run';
import { fenced, KB, paragraphs, shorten } from '../common/text';
import type { Publication } from './publication';
import { fillTemplate } from './template';

/** GitHub takes 65,536 characters, and the others more. */
const MAX_SUMMARIES_LENGTH = 24 * KB;
const MAX_VERDICTS = 100;
const MAX_LEFT_ASIDE = 10;

export type Verdict = Pick<Run, 'title' | 'kind' | 'spec' | 'status' | 'outcome' | 'decidedBy'>;

export interface WorkSummary {
  runUrl: string;
  /** The agents' last words, oldest first. */
  summaries: string[];
  cost: Pick<Run, 'totalCostUsd' | 'unpricedRuns'>;
}

export interface Description extends WorkSummary {
  commit: string;
  verdicts: Verdict[];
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
  commit,
  verdicts,
  leftAside = [],
  issue = '',
  template,
  ...work
}: Description): string {
  const checked = verdicts.slice(0, MAX_VERDICTS).map((verdict) => `- ${describeVerdict(verdict)}`);
  const summary = paragraphs(...quoteSummaries(work.summaries));
  const checks = paragraphs(
    checked.length > 0
      ? `**On ${commit.slice(0, 8)}**\n\n${checked.join('\n')}`
      : `No gate or person has checked ${commit.slice(0, 8)}.`,
    listLeftAside(leftAside),
  );
  return paragraphs(
    template
      ? fillTemplate(template.text, { summary, checks, issue }, template.earlier)
      : paragraphs(summary, checks, issue),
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

/** The failure's message is left out: it may reveal details of the install, and the forge may be public. */
export function describeResult(run: Run, work: WorkSummary): string {
  const ended = run.status === 'cancelled' ? 'was cancelled' : run.status;
  const result = `The run ${run.failure ? `failed (${code(run.failure.code)})` : ended}. ${locateWork(run)}`;
  return paragraphs(result, ...quoteSummaries(work.summaries), signature(work));
}

function locateWork({ pullRequest, branch, changes }: Run): string {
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

function describeVerdict({ title, kind, spec, status, outcome, decidedBy }: Verdict): string {
  if (kind === 'human' && decidedBy) {
    return `${code(title)}: ${code(decidedBy)} chose ${code(nameOfChoice(spec, outcome ?? ''))}`;
  }
  return `${code(title)}: ${status === 'succeeded' ? 'passed' : `**${outcome ?? status}**`}`;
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

function signature({ runUrl, cost: { totalCostUsd, unpricedRuns } }: WorkSummary): string {
  const cost = `$${totalCostUsd.toFixed(2)}${unpricedRuns > 0 ? ', and calls that have no price' : ''}`;
  return `[The run in Runtree](${runUrl}) · Cost: ${cost}`;
}

export function code(text: string): string {
  return `\`${text.replace(/[`\s]+/g, ' ')}\``;
}

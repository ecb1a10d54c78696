// How runs read in a message.
import { describeApprovers } from '../policy/approvers';
import { nameOfChoice } from '../run/candidates';
import { type LeftAside, summarizeLeftAside } from '../run/left-aside';
import { describeChanges, type Run } from '../run/run';
import { formatTotalCost, runDuration, shortId } from '../run/figures';
import { type ShownStatus, shownStatus } from '../run/shown-status';
import type { Link, Message } from './message';

/** A run, with what a reader needs to place it. */
export interface RunReport {
  run: Run;
  /** The run itself, unless it is a node. */
  root: Run;
  project: { id: string; name: string };
  /** An agent's last words. */
  answer: string | null;
  url: string;
}

const HEADLINES: Record<ShownStatus, string> = {
  queued: 'Run queued',
  running: 'Running',
  waiting: 'Run waiting',
  succeeded: 'Run succeeded',
  partial: 'Batch partly done',
  unchanged: 'Run changed nothing',
  failed: 'Run failed',
  expected: 'Run failed, as it should',
  cancelled: 'Run cancelled',
};

export function runMessage(report: RunReport): Message {
  const { run, answer } = report;
  const figures = run.startedAt && [runDuration(run), formatTotalCost(run)];
  return {
    ...placed(report),
    headline: HEADLINES[shownStatus(run)],
    text: run.failure?.message ?? run.message ?? answer ?? undefined,
    note: [`Run ${shortId(run)}`, figures, run.changes && describeChanges(run.changes)]
      .flat()
      .filter(Boolean)
      .join(' · '),
  };
}

export function approvalMessage(report: RunReport, leftAside: LeftAside[] = []): Message {
  const { run, root } = report;
  if (run.spec.type !== 'human') return runMessage(report);
  const { message, choices, approvers, timeoutSeconds } = run.spec;
  const closesAt =
    timeoutSeconds && run.startedAt && new Date(Date.parse(run.startedAt) + timeoutSeconds * 1000);
  const forWhom = describeApprovers(run) ?? (approvers && `For: ${approvers.join(', ')}`);
  // Where the review policy lets nobody approve, the buttons would only be refused.
  const hasButtons = run.whoMayApprove?.length !== 0;
  return {
    ...placed(report),
    headline: 'Approval needed',
    text: [message, summarizeLeftAside(leftAside), forWhom, run.warning].filter(Boolean).join('\n\n'),
    note: [
      `Run ${shortId(root)}`,
      run.changes && describeChanges(run.changes),
      closesAt && `Open until ${closesAt.toISOString().slice(0, 16).replace('T', ' ')} UTC`,
    ]
      .filter(Boolean)
      .join(' · '),
    approval: hasButtons
      ? { runId: run.id, choices: choices.map((choice) => nameOfChoice(run.spec, choice)) }
      : undefined,
  };
}

/** The answer to a command that has changed a run. */
export function briefMessage(report: RunReport, headline: string): Message {
  return { ...placed(report), headline, note: `Run ${shortId(report.root)}` };
}

export function runListMessage(runs: Run[], publicUrl: string): Message {
  return {
    headline: runs.length > 0 ? 'Runs: unfinished first, then the latest' : 'Nothing has run yet',
    text: runs.map((run) => `${shortId(run)} ${shownStatus(run)}: ${run.title}`).join('\n'),
    links: [{ label: 'Open', url: `${publicUrl}/runs` }],
  };
}

function placed({ run, root, project, url }: RunReport): { runId: string; title: string; links: Link[] } {
  const { pullRequest } = root;
  return {
    runId: run.id,
    title: `${root.title}${run.parentRunId ? ` › ${run.title}` : ''} (${project.name})`,
    links: [
      ...(pullRequest ? [{ label: `Pull request ${pullRequest.number}`, url: pullRequest.url }] : []),
      { label: 'Open', url },
    ],
  };
}

import { RunFault } from '../../domain/run/failure';
import { ForgeError } from '../../domain/forge/forge';
import { describeWithheld, handoverOf, type IssueText } from '../../domain/forge/issue';
import { appendOnce } from '../../store/events';
import { insertReport } from '../../store/reports';
import { recordIssue } from '../../store/run-state';
import type { StoredRun } from '../../store/runs';
import { rootOf, type RootRun } from '../work/repository';
import { patiently } from '../publishing/patience';
import type { Services } from '../services';
import { admittedText, findHandover, locateIssue } from './handover';

/** A task holds a slot while it reads its issue, so it does not wait out a long rate limit. */
const MAX_PAUSE_IN_SLOT_SECONDS = 60;

/** The issue of a run's tree. The root reads it as it begins, and from then on owes it a result. */
export async function readLinkedIssue(
  services: Services,
  run: StoredRun,
  signal: AbortSignal,
): Promise<IssueText | undefined> {
  const { db } = services;
  const root = await rootOf(db, run);
  if (run.parentRunId) return root.input.issue;

  const issue = root.input.issue ?? (await fetchIssue(services, root, signal));
  if (issue) {
    await recordIssue(db, root.id, issue);
    const text = describeWithheld(issue).join(' ');
    if (text) await appendOnce(db, root.id, 'withheld', [{ type: 'notice', text }]);
  }
  // Whoever asked for a revision is looking at the pull request.
  const asked = root.input.revision?.pullRequestNumber;
  if (asked) await insertReport(db, root.id, { kind: 'pull_request', number: asked });
  else if (issue) await insertReport(db, root.id, { kind: 'issue', number: issue.number });
  return issue;
}

/** Undefined for an issue that is kept anywhere but in the project's repository: that stays a link. */
async function fetchIssue(
  services: Services,
  root: RootRun,
  signal: AbortSignal,
): Promise<IssueText | undefined> {
  const linked = await locateIssue(services, root);
  if (!linked) return undefined;
  const { forge, number } = linked;
  const handover = await findHandover(services.db, root);

  const read = async (): Promise<IssueText | undefined> => {
    const issue = await forge.readIssue(number);
    const { url } = root.spec.issue ?? {};
    if (url && new URL(url).hostname !== new URL(issue.url).hostname) return undefined;
    return admittedText(forge, issue, handover ?? handoverOf(issue, root.createdAt));
  };
  const maxPauseSeconds = root.kind === 'agent' ? MAX_PAUSE_IN_SLOT_SECONDS : undefined;
  return patiently(signal, read, maxPauseSeconds).catch((error: unknown) => {
    if (!(error instanceof ForgeError)) throw error;
    const nextStep = 'Mend that, or remove the link to the issue, then start again.';
    throw new RunFault('forge_error', `The issue #${number} could not be read. ${error.message}`, nextStep);
  });
}

import { ForgeError } from '../../domain/forge/forge';
import { describeWithheld, handoverOf, type IssueText } from '../../domain/forge/issue';
import { RunFault, TryAgain } from '../../domain/run/failure';
import { asSourced, type SourcedRun, type StoredRun } from '../../domain/run/stored';
import { appendOnce } from '../../store/events';
import { insertReport } from '../../store/reports';
import { recordIssue } from '../../store/run-state';
import { loadRun } from '../../store/runs';
import type { Services } from '../services';
import { itemOrRootOf } from '../work/repository';
import { admittedText, findHandover, locateIssue } from './handover';
import { threadOf } from './thread';

/** How long a forge's rate limit is waited out. A task holds a slot meanwhile, and a workflow does not. */
const MAX_PAUSE_SECONDS = { sandbox: 60, workflow: 3600, batch: 3600, base_check: 3600 };

/** The issue of a run's tree, or of its item. That reads it as it begins, and a root from then on owes it a result. */
export async function readLinkedIssue(services: Services, run: StoredRun): Promise<IssueText | undefined> {
  const { db } = services;
  const root = await itemOrRootOf(db, run);
  if (run.id !== root.id) return root.input.issue;

  const issue = root.input.issue ?? (await fetchIssue(services, root));
  if (issue) {
    await recordIssue(db, root.id, issue);
    const text = describeWithheld(issue).join(' ');
    if (text) await appendOnce(db, root.id, 'withheld', [{ type: 'notice', text }]);
  }
  const thread = threadOf({ ...root.input, issue });
  if (thread && !root.parentRunId) await insertReport(db, root.id, thread);
  return issue;
}

/** Undefined for an issue that is kept anywhere but in the project's repository: that stays a link. */
async function fetchIssue(services: Services, root: SourcedRun): Promise<IssueText | undefined> {
  const linked = await locateIssue(services, root);
  if (!linked) return undefined;
  const { forge, number } = linked;

  const read = async (): Promise<IssueText | undefined> => {
    const issue = await forge.readIssue(number);
    const { url } = root.spec.issue ?? {};
    if (url && new URL(url).hostname !== new URL(issue.url).hostname) return undefined;
    // Only now, since the API may have stored it while the forge was being asked.
    const handover = await findHandover(services.db, asSourced(await loadRun(services.db, root.id)));
    return admittedText(forge, issue, handover ?? handoverOf(issue, root.createdAt));
  };
  return read().catch((error: unknown) => {
    if (!(error instanceof ForgeError)) throw error;
    const nextStep = 'Mend that, or remove the link to the issue, then start again.';
    const fault = new RunFault(
      'forge_error',
      `The issue #${number} could not be read. ${error.message}`,
      nextStep,
    );
    const seconds = error.retryAfterSeconds ?? 0;
    throw error.isTemporary && seconds <= MAX_PAUSE_SECONDS[root.type] ? new TryAgain(fault, seconds) : fault;
  });
}

// Tells an item's issue where its work is. A forge closes nothing after a fast-forward, or off its default branch.
import { LandingOutput } from '../../domain/batch/landing';
import { describeLanded, describePublished, type ItemReport } from '../../domain/batch/round-description';
import { ForgeError } from '../../domain/forge/forge';
import { issueNumberIn } from '../../domain/forge/issue';
import { marker } from '../../domain/publishing/description';
import { RunFault } from '../../domain/run/failure';
import { ofType } from '../../domain/run/stored';
import { appendOnce } from '../../store/events';
import type { Job, JobResult } from '../../store/jobs';
import type { ItemNews } from '../../store/landings';
import { findPublication } from '../../store/publications';
import { loadRun } from '../../store/runs';
import { historyOf } from '../publishing/history';
import { commentOnce } from '../publishing/notice';
import type { Services } from '../services';
import { forgeOf, rootOf } from '../work/repository';
import type { Landing } from './round';

/** They span a day and a half. */
const MAX_TRIES = 45;

export async function tellItemsIssue(services: Services, { ownerId, data, tries }: Job): Promise<JobResult> {
  const run = await loadRun(services.db, ownerId);
  // The run has been deleted.
  if (run.type !== 'landing') return { next: 'done' };
  const item = data as ItemNews;
  try {
    await tell(services, run, item);
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof RunFault)) throw error;
    if (error instanceof ForgeError && error.isTemporary && tries < MAX_TRIES) {
      return { next: 'retry', afterMs: (error.retryAfterSeconds ?? 0) * 1000 };
    }
    const text = `The issue of ${item.key} could not be ${item.news === 'landed' ? 'closed' : 'told'}. ${error.message}`;
    await appendOnce(services.db, run.rootRunId, `not-told:${item.key}`, [{ type: 'notice', text }]);
  }
  return { next: 'done' };
}

async function tell(services: Services, run: Landing, { key, news }: ItemNews): Promise<void> {
  const batch = ofType(await rootOf(services.db, run), 'batch');
  const link = batch.spec.items.find((item) => item.key === key)?.issue;
  const forge = link && (await forgeOf(services, batch));
  const number = link && forge && issueNumberIn(forge.repository, link);
  if (!number) return;

  const thread = { kind: 'issue', number } as const;
  const report = await reportOn(services, run, key);
  if (news === 'published') {
    const subject = marker('published', String(run.pullRequest?.number));
    return commentOnce(forge, thread, subject, describePublished(report));
  }
  // The comment comes last. So where it is, an open issue is one that a person has opened again.
  const [first] = await historyOf(services.db, batch);
  const subject = marker('landed', first.id);
  const { state, comments } = await forge.readIssue(number);
  if (comments.some(({ body }) => body.startsWith(subject))) return;
  if (state === 'open') await forge.close(thread);
  await forge.comment(thread, `${subject}\n${describeLanded(report)}`);
}

async function reportOn({ db, settings }: Services, run: Landing, key: string): Promise<ItemReport> {
  const { items } = run.spec;
  const index = items.findIndex((item) => item.key === key);
  // A landing that was cancelled or has failed has no such output, and a person may still merge its pull request.
  const { commit = null, isVerifiedTree = true } =
    LandingOutput.pick({ commit: true, isVerifiedTree: true }).safeParse(run.output).data ?? {};
  return {
    base: (await findPublication(db, run.id))?.base ?? 'the base branch',
    commit,
    wasThere: items[index]?.commit === (items[index - 1]?.commit ?? run.originCommit),
    isVerifiedTree,
    pullRequestUrl: run.pullRequest?.url,
    runUrl: `${settings.publicUrl}/runs/${items[index]?.runId ?? run.rootRunId}`,
  };
}

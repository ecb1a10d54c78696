// All that a worker does in the background. Every step must be safe to repeat.
import type { WorkerContext } from '../activities/context';
import { removeAbandonedScratch } from '../integrations/scratch';
import { listenToSlack, loadSlackApps } from '../operations/chat/slack-connection';
import { loadPolledChannels, pollTelegram } from '../operations/chat/telegram';
import { appWebhookAligner } from '../operations/github-apps/hook';
import { lostEngineWatch } from '../operations/health/engines';
import { queueDueDigests } from '../operations/notifications/digest';
import { purgeDeletedWorkspaces, removeOwnerlessMirrors } from '../operations/organisations/purge';
import { pullRequestFollower } from '../operations/pull-requests/follow';
import { lostRunWatch } from '../operations/runs/lost';
import { pruneRuns } from '../operations/runs/retention';
import { sweepEngine, sweepInstall } from '../operations/runs/sweep';
import { scheduleAligner } from '../operations/triggers/align-schedules';
import { pollRepositories } from '../operations/triggers/git-poll';
import { loadMailboxes, watchMailbox } from '../operations/triggers/read-mailbox';
import { alignAllWebhooks } from '../operations/triggers/webhooks';
import { removeUnusedMirrors } from '../operations/work/mirror';
import { deleteOldDeliveries } from '../store/deliveries';
import { deleteOldDismissals } from '../store/dismissals';
import { whileLeading } from '../store/leader';
import { deleteOldNotifications } from '../store/notifications';
import { selectBusyProjects } from '../store/open-runs';
import { oneListenerEach } from './background';
import { removeUnusedImages } from './images';
import { removeUnusedParts } from './parts';
import type { Presence } from './presence';
import { jobStarter } from './queue';
import { HOUR, type Loops, repeat, SECOND } from './repeat';
import { roomMaker } from './room';
import { removeOutdatedSetups } from './setup-cache';
import { salvagerOf, sandboxSweeper } from './sweep';
import { warmPoolKeeper } from './warm-pool';

export function runBackgroundWork(
  context: WorkerContext,
  presence: Presence,
  stop: AbortSignal,
): Promise<void> {
  const { db, databaseUrl, gateway, log } = context;
  const { home, keep } = context.settings;
  const salvager = salvagerOf(context, stop);
  const shortestKeep = Math.min(HOUR / SECOND, ...Object.values(keep).filter(Boolean)) * SECOND;
  const removeOldMirrors = async (): Promise<void> =>
    removeUnusedMirrors(home, keep.mirrors, await selectBusyProjects(db));

  const onEveryWorker: Loops = {
    // The job queue. Someone in a chat may be waiting for an answer.
    jobs: { every: 0.4 * SECOND, step: jobStarter(context) },

    presence: { every: 2 * SECOND, step: () => presence.report() },
    ownRuns: { every: 2 * SECOND, step: () => sweepEngine(context, salvager) },
    sandboxes: { every: 2 * SECOND, step: sandboxSweeper(context, salvager) },
    warmPool: { every: 0.5 * SECOND, step: warmPoolKeeper(context, presence) },
    schedules: { every: 2 * SECOND, step: scheduleAligner(context) },
    digests: { every: 2 * SECOND, step: () => queueDueDigests(context) },

    abandonedScratch: { every: 2 * SECOND, step: () => removeAbandonedScratch(home) },
    outdatedSetups: { every: 2 * SECOND, step: () => removeOutdatedSetups(context) },
    ownerlessMirrors: { every: 5 * SECOND, step: () => removeOwnerlessMirrors(context) },
    oldMirrors: { every: shortestKeep, step: removeOldMirrors },
    oldRuntimes: { every: shortestKeep, step: () => gateway.removeOldRuntimes(keep.volumes) },
    unusedParts: { every: shortestKeep, step: () => removeUnusedParts(context) },
    unusedImages: { every: shortestKeep, step: () => removeUnusedImages(context) },
    room: { every: 2 * SECOND, step: roomMaker(context, presence) },
  };

  const onOneWorker: Loops = {
    runs: { every: 2 * SECOND, step: () => sweepInstall(context, salvager) },
    lostRuns: { every: 2 * SECOND, step: lostRunWatch(context, salvager) },
    lostEngines: { every: 2 * SECOND, step: lostEngineWatch(context) },

    telegram: { every: 2 * SECOND, step: oneListenerEach(context, loadPolledChannels, pollTelegram) },
    slackApps: { every: 2 * SECOND, step: oneListenerEach(context, loadSlackApps, listenToSlack) },
    mailboxes: { every: 2 * SECOND, step: oneListenerEach(context, loadMailboxes, watchMailbox) },
    repositories: { every: 2 * SECOND, step: (signal) => pollRepositories(context, signal) },
    webhooks: { every: 10 * SECOND, step: (signal) => alignAllWebhooks(context, signal) },
    appWebhooks: { every: 10 * SECOND, step: appWebhookAligner(context) },
    pullRequests: { every: SECOND, step: pullRequestFollower(context) },

    deletedWorkspaces: { every: 2 * SECOND, step: (signal) => purgeDeletedWorkspaces(context, signal) },
    oldRuns: { every: shortestKeep, step: (signal) => pruneRuns(context, signal) },
    oldNotifications: { every: HOUR, step: () => deleteOldNotifications(db) },
    oldDismissals: { every: HOUR, step: () => deleteOldDismissals(db) },
    oldDeliveries: { every: HOUR, step: () => deleteOldDeliveries(db) },
  };

  const lead = (): Promise<void> =>
    whileLeading(databaseUrl, stop, (leading) => repeat(log, leading, onOneWorker));
  return repeat(log, stop, { ...onEveryWorker, leader: { every: 2 * SECOND, step: lead } });
}

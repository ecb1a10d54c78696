import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { controlActivities, sandboxActivities } from './activities';
import { connectDocker } from './activities/containers/engine';
import { Gateway } from './activities/containers/gateway';
import { DEFAULT_IMAGE } from './activities/containers/image';
import { ensureImage } from './activities/containers/image-supply';
import type { WorkerContext } from './activities/context';
import { channelDuties } from './jobs/channels';
import { gitDuties } from './jobs/git';
import { retentionDuties } from './jobs/retention';
import { setupCacheDuties } from './jobs/setup-cache';
import { triggerDuties } from './jobs/triggers';
import { Presence } from './jobs/presence';
import { repeatUntil } from './jobs/repeat';
import { sweepDuties } from './jobs/sweep';
import { triggerActivities } from './activities/triggers';
import { controlQueue, engineQueue } from './domain/run/orchestration';
import { openServices } from './operations/services';
import { runProcess } from './server/process';
import { MAX_SLOTS, PACKAGE_ROOT, readSettings } from './server/settings';

async function work(): Promise<void> {
  const services = await openServices('worker', readSettings());
  const { settings, installId, temporal, log } = services;
  const engine = { docker: connectDocker(settings.dockerHost), installId };
  const context: WorkerContext = { ...services, engine, gateway: new Gateway(engine, services.secretsKey) };

  const presence = await Presence.join(context);

  // Not awaited, since it can take minutes. A run that comes meanwhile waits for the same build.
  ensureImage(context, DEFAULT_IMAGE, (text) => log.info(text)).catch((error: unknown) =>
    log.error({ err: error }, 'The sandbox image is missing. The next run will try to build it again'),
  );

  const temporalLog = log.child({ component: 'temporal' });
  Runtime.install({
    logger: {
      log: (level, message, meta) =>
        temporalLog[level.toLowerCase() as Lowercase<typeof level>](meta, message),
      trace: (message, meta) => temporalLog.trace(meta, message),
      debug: (message, meta) => temporalLog.debug(meta, message),
      info: (message, meta) => temporalLog.info(meta, message),
      warn: (message, meta) => temporalLog.warn(meta, message),
      error: (message, meta) => temporalLog.error(meta, message),
    },
  });

  await temporal.registerSearchAttributes();
  const shared = {
    connection: await NativeConnection.connect(temporal.connectionOptions),
    namespace: temporal.options.namespace,
    // Cancellation arrives in the reply to a heartbeat.
    maxHeartbeatThrottleInterval: '500ms',
    // Each open poll of a frozen worker swallows one task until that task times out.
    maxConcurrentActivityTaskPolls: 1,
    maxConcurrentWorkflowTaskPolls: 2,
  } satisfies Partial<WorkerOptions>;

  const workers = await Promise.all([
    Worker.create({
      ...shared,
      taskQueue: controlQueue(installId),
      workflowBundle: { codePath: join(PACKAGE_ROOT, 'dist/bundles/workflows.js') },
      activities: { ...controlActivities(context), ...triggerActivities(context) },
      // How long a workflow's next step waits for a worker that has died.
      stickyQueueScheduleToStartTimeout: '1s',
      // Thousands of waiting approvals would take a gigabyte, and a large process is slow to fork for git.
      maxCachedWorkflows: 200,
    }),
    Worker.create({
      ...shared,
      taskQueue: engineQueue(installId, settings.engine),
      activities: sandboxActivities(context),
      // A run's stop must never wait behind the followers of the others, also after the slots have been lowered.
      maxConcurrentActivityTaskExecutions: 3 * MAX_SLOTS,
    }),
  ]);

  // Temporal's runtime ends the workers on SIGTERM and SIGINT. Containers are left running.
  const stopped = new AbortController();
  // Every duty listens to it.
  setMaxListeners(0, stopped.signal);
  void repeatUntil(log, stopped.signal, { presence: () => presence.report() });
  for (const duties of [
    sweepDuties,
    retentionDuties,
    setupCacheDuties,
    triggerDuties,
    gitDuties,
    channelDuties,
  ]) {
    void repeatUntil(log, stopped.signal, duties(context, stopped.signal));
  }
  await Promise.all(workers.map((worker) => worker.run())).finally(() => stopped.abort());
  await presence.leave();
}

runProcess(work);

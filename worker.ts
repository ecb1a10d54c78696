import { join } from 'node:path';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { controlActivities, sandboxActivities } from './activities';
import { connectDocker } from './activities/containers/engine';
import { Gateway } from './activities/containers/gateway';
import type { WorkerContext } from './activities/context';
import { triggerActivities } from './activities/index';
import { controlQueue, engineQueue } from './domain/run/orchestration';
import { runBackgroundWork } from './jobs';
import { buildDefaultImage } from './jobs/default-image';
import { Presence } from './jobs/presence';
import { openServices } from './operations/services';
import { runProcess } from './server/process';
import { MAX_SLOTS, PACKAGE_ROOT, readSettings } from './server/settings';

async function work(): Promise<void> {
  const context = await openContext();
  const presence = await Presence.join(context);

  void buildDefaultImage(context);

  forwardTemporalLog(context);
  await context.temporal.registerSearchAttributes();
  const workers = await createTemporalWorkers(context);

  // Temporal's runtime ends its workers on SIGTERM and SIGINT. Containers are left running.
  const stop = new AbortController();
  void runBackgroundWork(context, presence, stop.signal);
  await Promise.all(workers.map((worker) => worker.run())).finally(() => stop.abort());
  await presence.leave();
}

async function openContext(): Promise<WorkerContext> {
  const services = await openServices('worker', readSettings());
  const engine = { docker: connectDocker(services.settings.dockerHost), installId: services.installId };
  return { ...services, engine, gateway: new Gateway(engine, services.secretsKey) };
}

function forwardTemporalLog({ log }: WorkerContext): void {
  const temporalLog = log.child({ component: 'temporal' });
  const logger = new DefaultLogger('TRACE', ({ level, message, meta }) =>
    temporalLog[level.toLowerCase() as Lowercase<typeof level>](meta, message),
  );
  Runtime.install({ logger });
}

async function createTemporalWorkers(context: WorkerContext): Promise<Worker[]> {
  const { settings, installId, temporal } = context;
  const shared = {
    connection: await NativeConnection.connect(temporal.connectionOptions),
    namespace: temporal.options.namespace,
    // Cancellation arrives in the reply to a heartbeat.
    maxHeartbeatThrottleInterval: '500ms',
    // Each open poll of a frozen worker swallows one task until that task times out.
    maxConcurrentActivityTaskPolls: 1,
    maxConcurrentWorkflowTaskPolls: 2,
  } satisfies Partial<WorkerOptions>;

  return Promise.all([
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
}

runProcess(work);

// The sandbox's main process. With the argument `collect`, it only saves the work that a dead runner left;
// with `free-space`, it makes room on a full disk; with `package-manager`, it says how to start one;
// with `lfs-filter`, it serves git; with `connect <port>`, it joins its input and output to that port;
// with `runtree`, it is the sandbox's command of that name; with `message-hook`, it hands messages to a CLI;
// with `disk-use`, it counts the sandbox's files.
import { existsSync, readFileSync } from 'node:fs';
import type { Job, RunnerExit } from '../../domain/sandbox/sandbox';
import { encodeFrame } from '../frames';
import { CHECKED_OUT, JOB_FILE } from '../layout';
import { runAgent } from './agent';
import { askForReports } from './artifacts/ask-for-reports';
import { saveArtifacts } from './artifacts/save';
import { awaitJob } from './await-job';
import { prepareCheckout } from './checkout';
import { connectToPort } from './connect';
import { saveConversation } from './conversation';
import { printDiskUse } from './disk-use';
import { claimRun, forwardGateway, GatewayDown } from './gateway-link';
import { printLaunch, providePackageManagers } from './packages/commands';
import { serveLfsFilter } from './lfs-filter';
import { reportMisfitManagers } from './packages/download';
import { printFrames } from './print';
import { freeDiskSpace, readSmallBundle, saveWork } from './save-work';
import { setUp } from './setup';
import { closeSetupCache } from './setup-cache';
import { runCommand } from './steering/command';
import { runHook } from './steering/hook';
import { Supervisor } from './supervise';
import { markCheckedOut } from './work/baseline';

const EXIT_CLAIM_REFUSED = 75;

function readJob(): Job {
  return JSON.parse(readFileSync(JOB_FILE, 'utf8')) as Job;
}

function end(exit: RunnerExit, bundle?: string): never {
  printFrames(encodeFrame({ kind: 'end', at: Date.now(), ending: exit, bundle }));
  process.exit(exit.reason === 'exited' ? exit.exitCode : 1);
}

function endAs(reason: RunnerExit['reason']): (error: NodeJS.ErrnoException) => never {
  return (error) =>
    error.syscall?.startsWith('spawn') && error.code === 'ENOENT'
      ? end({ reason: 'image_unusable', detail: `The image has no ${error.path ?? 'such program'}` })
      : end({ reason: error instanceof GatewayDown ? 'gateway_unavailable' : reason, detail: error.message });
}

async function run(): Promise<void> {
  await awaitJob();
  const job = readJob();
  if (!(await claimRun(job.token).catch(endAs('gateway_unavailable')))) {
    console.error('This run has been started before, or has ended. It is not run again.');
    process.exit(EXIT_CLAIM_REFUSED);
  }
  const preparing = Promise.all([
    forwardGateway(job.token).catch(endAs('gateway_unavailable')),
    prepareCheckout(job).catch(endAs('checkout_failed')),
  ]);
  // While git works.
  providePackageManagers(job);
  await preparing;
  const supervisor = new Supervisor(job.limits, job.env);
  const failedSetup = await setUp(job, supervisor).catch(endAs('setup_failed'));
  if (failedSetup) {
    await saveArtifacts(job).catch(console.error);
    end(failedSetup);
  }
  if (job.cachesSetup) await closeSetupCache(job.token).catch(endAs('gateway_unavailable'));
  await markCheckedOut(job).catch(endAs('checkout_failed'));
  if (job.wantsReports) Object.assign(job.launch.env, await askForReports(job.env));

  const exit = await runAgent(job, supervisor).catch(endAs('image_unusable'));
  reportMisfitManagers();
  const bundle = await save(job, { goesOn: exit.reason === 'asked' }).catch((error: unknown): undefined => {
    // Without a bundle, the worker tries again in a collector and reports why that fails.
    console.error(error);
  });
  end(exit, bundle);
}

async function collect(): Promise<void> {
  if (existsSync(CHECKED_OUT)) await save(readJob());
}

/** The bundle comes last, since the worker takes it to mean that all is saved. A small one is returned too. */
async function save(job: Job, { goesOn = false } = {}): Promise<string | undefined> {
  saveConversation(job);
  await saveArtifacts(job).catch(console.error);
  if (job.readOnly) return undefined;
  await saveWork(job, { goesOn });
  return readSmallBundle();
}

// So that an agent's `pkill node` does not end its own run.
process.title = 'runtree-runner';

const main =
  {
    collect,
    connect: connectToPort,
    'disk-use': printDiskUse,
    'free-space': freeDiskSpace,
    'package-manager': printLaunch,
    'lfs-filter': serveLfsFilter,
    runtree: runCommand,
    'message-hook': runHook,
  }[process.argv[2] ?? ''] ?? run;
main().catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
});

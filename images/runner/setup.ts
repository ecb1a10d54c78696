import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { awakeMs } from '../../domain/common/awake-time';
import { isDiskStop } from '../../domain/sandbox/disk-space';
import { INSTALL_FAILED } from '../../domain/sandbox/failed-install';
import type { Job, RunnerExit } from '../../domain/sandbox/sandbox';
import { decodeFrames } from '../frames';
import { CHECKOUT, SETUP_FILE, SETUP_PRODUCTS } from '../layout';
import { gitIn, nameFirstFew } from './git';
import { linesOf } from './npm-install';
import { reportMisfitManagers } from './packages/download';
import { notify, notifyMisfit, printFrames } from './print';
import { SetupCache } from './setup-cache';
import { gatherInputs, type SetupInputs } from './setup-inputs';
import type { Supervisor } from './supervise';
import { INSTALLED, recordSetupFolders } from './work/setup-folders';

/** A larger folder is ignored whole, since git compares each file with each pattern. */
const MAX_LISTED_FILES = 200;
const MAX_NAMED_LINES = 5;

/** Runs the project's setup, or restores its result. Returns an ending if the run cannot go on. */
export async function setUp(job: Job, supervisor: Supervisor): Promise<RunnerExit | undefined> {
  if (!job.setup) return undefined;
  const inputs = await gatherInputs(job);
  const cache = job.cachesSetup ? openCache(job, inputs) : undefined;
  const ending = (await cache?.restore()) ? undefined : await runSetup(job, inputs, supervisor, cache);
  reportMisfitManagers();
  if (!ending && !job.readOnly) await excludeProducts(job);
  return ending;
}

function openCache(job: Job, inputs: SetupInputs): SetupCache | undefined {
  try {
    return new SetupCache(job, inputs);
  } catch (error) {
    tellNotCached(error);
    return undefined;
  }
}

/** A cache that fails costs only time. */
function tellNotCached(error: unknown): void {
  notify(`The setup's result is not cached: ${(error as Error).message}`);
}

async function runSetup(
  job: Job,
  { script, env }: SetupInputs,
  supervisor: Supervisor,
  cache?: SetupCache,
): Promise<RunnerExit | undefined> {
  notify(`The setup starts: ${firstLines(script)}`);
  const began = awakeMs();
  const failedInstalls: string[] = [];
  const print = (frames: string): void => {
    printFrames(frames);
    const lines = frames.includes(INSTALL_FAILED) ? decodeFrames(frames).map(({ text }) => text) : [];
    failedInstalls.push(...lines.filter((line) => line.startsWith(INSTALL_FAILED)));
  };
  const ending = await supervisor.run(
    { command: ['bash', '-eo', 'pipefail', SETUP_FILE], env: {} },
    { kind: 'setup', env, print },
  );
  const hasSucceeded = ending.reason === 'exited' && ending.exitCode === 0;
  notify(`The setup ${hasSucceeded ? 'took' : 'failed after'} ${inWords(awakeMs() - began)}.`);
  failedInstalls.forEach(notifyMisfit);

  if (ending.reason === 'stopped' || isDiskStop(ending)) return ending;
  if (ending.reason !== 'exited') {
    return { reason: 'setup_failed', detail: `The setup was stopped by the run's limits (${ending.reason})` };
  }
  if (ending.exitCode !== 0) {
    const detail = `The setup exited with code ${String(ending.exitCode)}${ending.oomKilled ? ', out of memory' : ''}`;
    if (job.setup === 'required') return { reason: 'setup_failed', detail };
    notify(`${detail}. The run goes on without it.`);
  } else if (failedInstalls.length === 0) await cache?.keep().catch(tellNotCached);
  return undefined;
}

/** Whole lines, since a secret that is cut in two is not redacted. */
function firstLines(script: string): string {
  const lines = linesOf(script);
  return [...lines.slice(0, MAX_NAMED_LINES), ...(lines.length > MAX_NAMED_LINES ? ['…'] : [])].join('; ');
}

function inWords(ms: number): string {
  if (ms < 10_000) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** What a setup installs or builds is not the agent's work, whether or not the repository ignores it. */
async function excludeProducts({ mergeCommit }: Job): Promise<void> {
  const made = await listProducts();
  await recordSetupFolders(made.filter(mayHoldWork));
  const patterns = made
    .map((path) => `\n/${path.replace(/[[\\*? ]/g, '\\$&').replace(/[\r\n]/g, '?')}`)
    .join('');
  writeFileSync(SETUP_PRODUCTS, patterns);
  mkdirSync(join(CHECKOUT, '.git/info'), { recursive: true });
  appendFileSync(join(CHECKOUT, '.git/info/exclude'), `${patterns}\n`);
  if (made.length > 0) notify(`The setup made these, so they stay out of the diff: ${nameFirstFew(made)}`);

  const changed = mergeCommit ? [] : await list('--modified');
  if (changed.length > 0) {
    notify(
      `The setup changed these, so they stay out of the diff unless the agent edits them: ${nameFirstFew(changed)}`,
    );
  }
}

/** Lists single files in place of their folder where it can, so that files that the agent adds to the folder are kept. */
async function listProducts(): Promise<string[]> {
  const untracked = ['--others', '--exclude-standard'];
  const made: string[] = [];
  for (const path of await list(...untracked, '--directory', '--no-empty-directory')) {
    const files = mayHoldWork(path) ? await list(...untracked, '--', `:(literal)${path}`) : [path];
    made.push(...(files.length > MAX_LISTED_FILES ? [path] : files));
  }
  return made;
}

function mayHoldWork(path: string): boolean {
  return path.endsWith('/') && !INSTALLED.test(path);
}

async function list(...args: string[]): Promise<string[]> {
  return (await gitIn(CHECKOUT)('ls-files', '-z', ...args)).split('\0').filter(Boolean);
}

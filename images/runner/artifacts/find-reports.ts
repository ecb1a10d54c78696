// Finds what test runners have left in the checkout.
import { closeSync, lstatSync, openSync, readSync } from 'node:fs';
import type { Job } from '../../../domain/sandbox/sandbox';
import { CHECKED_OUT, CHECKOUT } from '../../layout';
import { fieldsOf, gitIn, onDisk } from '../git';
import { unlessItThrows } from '../unless-it-throws';
import { stateOf } from '../work/baseline';
import { filesBelow } from './walk';

/** Every run waits for the search, so it goes only as deep as projects usually lie. */
const MAX_DEPTH = 4;
const MAX_FOLDERS = 3000;

const NEVER_ENTERED =
  /(^|\/)(\.git|node_modules|\.?venv|\.tox|vendor|obj|__pycache__|(__)?fixtures(__)?|testdata)$/;
const BUILD_FOLDER = /(^|\/)(target|build)$/;
/** These are searched to any depth. */
const REPORT_FOLDER =
  /(^|\/)(test-?results|(test|surefire|failsafe)-reports|nextest|playwright-report)(\/|$)/i;

/** A report is known by its first element, since every project names it differently. */
const MAY_BE_REPORT = /\.(xml|trx)$/i;
const REPORT_START = /^[^<]*(<[?!][^>]*>[^<]*)*<(testsuites?|TestRun)[\s/>]/;
const START_BYTES = 4096;

/** What Playwright and Cypress record. */
const RECORDINGS = [
  /(^|\/)(test-results|cypress\/(screenshots|videos))\/.*(\.(png|jpe?g|webm|mp4)|trace\.zip)$/s,
  /(^|\/)playwright-report\/index\.html$/,
];

/** Only files that were written after the setup, and that do not merely repeat what is committed. */
export async function findReports({ startCommit }: Job): Promise<string[]> {
  const since = lstatSync(CHECKED_OUT, { throwIfNoEntry: false })?.mtimeMs;
  if (since === undefined) return [];

  let room = MAX_FOLDERS;
  const enters = (folder: string): boolean =>
    !NEVER_ENTERED.test(folder) &&
    (REPORT_FOLDER.test(folder) || BUILD_FOLDER.test(folder) || (mayHoldProject(folder) && room-- > 0));
  const fresh: string[] = [];
  for (const path of filesBelow(CHECKOUT, enters)) {
    if (unlessItThrows(() => isReportSince(path, since))) fresh.push(path);
  }
  if (fresh.length === 0) return [];

  // The agent may have removed .git.
  const tracked = await gitIn(CHECKOUT)
    .list(['ls-tree', '-r', '-z', startCommit])
    .catch(() => []);
  const committed = new Map(tracked.map(fieldsOf).map(([[, , id], path]) => [path, id]));
  return fresh.filter((path) => {
    const id = committed.get(path);
    return !id || !stateOf(onDisk(CHECKOUT, path)).endsWith(id);
  });
}

function mayHoldProject(folder: string): boolean {
  return folder.split('/').length <= MAX_DEPTH && !/(^|\/)target\//.test(folder);
}

function isReportSince(path: string, since: number): boolean {
  const isRecording = RECORDINGS.some((pattern) => pattern.test(path));
  if (!isRecording && !MAY_BE_REPORT.test(path)) return false;
  const file = onDisk(CHECKOUT, path);
  const stats = lstatSync(file);
  return stats.isFile() && stats.mtimeMs > since && (isRecording || REPORT_START.test(startOf(file)));
}

function startOf(file: Buffer): string {
  const [descriptor, start] = [openSync(file, 'r'), Buffer.alloc(START_BYTES)];
  const length = readSync(descriptor, start);
  closeSync(descriptor);
  return start.toString('latin1', 0, length);
}

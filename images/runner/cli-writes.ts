// Undoes what an agent's CLI writes in the checkout for itself, so that it does not show up as the agent's work.
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Launch } from '../../domain/sandbox/sandbox';
import { CHECKOUT } from '../layout';
import { traffic } from './gateway-link';
import { notify } from './print';
import { unlessItThrows } from './unless-it-throws';

type Undo = () => void;

/**
 * An agent works only between its first request to the model and the last, which gets its answer. A CLI rewrites
 * its settings before that, and again as it shuts down. Call this before it starts, and the result once it has ended.
 */
export function guardCheckout({ rewrites = [], installs }: Launch): (answered: boolean) => void {
  const paths = rewrites.map((path) => join(CHECKOUT, path));
  const undoInstall = installs && rememberInstall(join(CHECKOUT, installs.folder), installs.name);
  let undoRewrites: Undo | undefined = remember(paths);
  /** The files' times at the latest request. */
  let seen: string | undefined;

  const onRequest = (): void => {
    if (seen === undefined) attempt(undoRewrites);
    const times = paths.map(changedAt).join();
    if (times === seen) return;
    seen = times;
    undoRewrites = undefined;
    attempt(() => (undoRewrites = remember(paths)));
  };
  traffic.on('sent', onRequest);

  return (answered) => {
    traffic.off('sent', onRequest);
    if (answered || seen === undefined) attempt(undoRewrites);
    attempt(undoInstall);
  };
}

/** A failure here must not keep the work from being saved. */
function attempt(undo: Undo | undefined): void {
  try {
    undo?.();
  } catch (error) {
    notify(`The diff may hold what the CLI wrote for itself: ${(error as Error).message}`);
  }
}

/** The install runs beside the agent, so only the manifest's content tells who changed it. */
function rememberInstall(folder: string, name: string): Undo {
  const manifest = join(folder, 'package.json');
  const modules = join(folder, 'node_modules');
  const before = readManifest(manifest);
  const undoFiles = remember([manifest, join(folder, 'package-lock.json')]);
  const hadModules = existsSync(modules);

  return () => {
    const { version } = readManifest(join(modules, name, 'package.json'));
    const asInstalled = { ...before, dependencies: { ...before.dependencies, [name]: version } };
    if (version && isDeepStrictEqual(readManifest(manifest), asInstalled)) undoFiles();
    if (!hadModules) rmSync(modules, { recursive: true, force: true });
  };
}

function readManifest(path: string): { version?: string; dependencies?: object } {
  return unlessItThrows(() => JSON.parse(readFileSync(path, 'utf8')) as object | null) ?? {};
}

/** The undo restores these files and their links' targets to what they are now, and removes those that are absent now. */
function remember(paths: string[]): Undo {
  const absent = paths.filter((path) => !existsSync(path));
  const files = paths.filter((path) => existsSync(path) && statSync(path).isFile());
  const targets = files.map((path) => realpathSync(path));
  const undos = [...new Set([...absent, ...files, ...targets])].map(rememberFile);
  return () => undos.forEach((undo) => undo());
}

function rememberFile(path: string): Undo {
  // A conflict counts as resolved once its file's time is later than the checkout's.
  const exactly = { preserveTimestamps: true, verbatimSymlinks: true };
  const before = changedAt(path);
  const copy = before === undefined ? undefined : join(mkdtempSync('/tmp/runtree-'), 'copy');
  if (copy) cpSync(path, copy, exactly);

  return () => {
    if (changedAt(path) === before) return;
    rmSync(path, { force: true });
    if (copy) cpSync(copy, path, exactly);
  };
}

function changedAt(path: string): number | undefined {
  return unlessItThrows(() => statSync(path).ctimeMs);
}

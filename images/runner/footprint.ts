// The files that a setup can change, and which of them it did.
import { createHash, hash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { AGENT_HOME, CHECKOUT, OUT, SANDBOX_UID } from '../layout';

const WRITABLE = [CHECKOUT, AGENT_HOME, OUT, '/tmp', '/dev/shm'];

export type Files = Map<string, Stats>;

export interface Footprint {
  /** Each folder comes before what is in it. */
  written: string[];
  removed: string[];
}

/** These paths, and all that is below them. */
export function listFiles(roots = WRITABLE): Files {
  return new Map(walk(roots));
}

export function footprintSince(before: Files): Footprint {
  const after = listFiles();
  const written = [...after].filter(
    ([path, { uid, ctimeMs }]) => uid === SANDBOX_UID && ctimeMs !== before.get(path)?.ctimeMs,
  );
  const removed = [...before].filter(
    ([path, stats]) => after.get(path)?.isDirectory() !== stats.isDirectory(),
  );
  return { written: written.map(([path]) => path), removed: removed.map(([path]) => path) };
}

/** A hash of the files' paths, modes and contents. */
export function digestOf(files: Iterable<[string, Stats]>): string {
  const digest = createHash('sha256');
  for (const [path, stats] of files) {
    const content = stats.isFile() ? readFileSync(path) : stats.isSymbolicLink() ? readlinkSync(path) : '';
    digest.update(JSON.stringify([path, stats.mode, hash('sha256', content)]));
  }
  return digest.digest('hex');
}

function* walk(paths: string[]): Generator<[string, Stats]> {
  for (const path of paths) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats) yield [path, stats];
    const names = stats?.isDirectory() ? readdirSync(path).sort() : [];
    yield* walk(names.map((name) => join(path, name)));
  }
}

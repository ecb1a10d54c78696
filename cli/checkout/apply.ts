import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../domain/text';
import { askGit, git } from './git';

const APPLY = ['apply', '--whitespace=nowarn'];

/** Applies all of a patch to the working tree or none of it. False if it was there already. */
export function applyPatch(root: string, patch: Buffer): boolean {
  const call = { input: patch };
  try {
    git(root, [...APPLY, '--check'], call);
    checkFolders(root, patch);
  } catch (cause) {
    if (askGit(root, [...APPLY, '--check', '--reverse'], call) !== undefined) return false;
    throw new Error(`The changes clash with this checkout, so nothing was changed.\n${messageOf(cause)}`, {
      cause,
    });
  }
  git(root, APPLY, call);
  return true;
}

/** Git's own check misses a file that stands where a folder must go, and the reverse, and then stops halfway. */
function checkFolders(root: string, patch: Buffer): void {
  const pathsOf = (...flags: string[]): string[] =>
    [
      ...git(root, ['apply', '--numstat', '-z', ...flags], { input: patch }).matchAll(
        /\S+\t\S+\t([^\0]+)\0/g,
      ),
    ].map(([, path = '']) => path);
  const written = pathsOf();
  const touched = new Set([...written, ...pathsOf('--reverse')]);

  for (const path of written) {
    const steps = path.split('/').map((_, depth, parts) => parts.slice(0, depth + 1).join('/'));
    const firstNonFolder = steps.find((step) => !isFolder(join(root, step)));
    const obstacle =
      firstNonFolder === undefined
        ? filesIn(root, path).find((file) => !touched.has(file))
        : existsSync(join(root, firstNonFolder)) && !touched.has(firstNonFolder) && firstNonFolder;
    if (obstacle) throw new Error(`${obstacle} is in the way of ${path}`);
  }
}

function isFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

function filesIn(root: string, folder: string): string[] {
  const paths = readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map(
    (path) => `${folder}/${path}`,
  );
  return paths.filter((path) => !isFolder(join(root, path)));
}

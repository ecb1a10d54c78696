import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../domain/common/text';
import { askGit, git } from './git';
import { usuallyHoldsSecrets } from './secret-files';

/** A patch turns a pointer of Git LFS into the file itself, so its result is compared with the file as it lies. */
const WITHOUT_LFS = ['process=', 'clean=', 'required=false'].flatMap((setting) => [
  '-c',
  `filter.lfs.${setting}`,
]);

/** Runs `git apply` on the patch, with more flags. */
type Apply = (...flags: string[]) => string;

function gitApplyWith(root: string, patch: Buffer, excludes: string[]): Apply {
  return (...flags) =>
    git(
      root,
      [
        ...(flags.includes('--reverse') ? WITHOUT_LFS : []),
        'apply',
        '--whitespace=nowarn',
        ...excludes.map((glob) => `--exclude=${glob}`),
        ...flags,
      ],
      {
        input: patch,
      },
    );
}

/**
 * The user's own files with secrets that the patch would create with other content. An agent that was not given
 * `.env` often makes one, and that must neither replace the user's nor hold up the rest.
 */
export function ownSecretFiles(root: string, patch: Buffer): string[] {
  const apply = gitApplyWith(root, patch, []);
  return pathsOf(apply).filter((path) => {
    const only = `--include=${asGlob(path)}`;
    return (
      usuallyHoldsSecrets(root, path) &&
      apply('--summary', only).startsWith(' create') &&
      askGit(root, ['ls-files', '--error-unmatch', '--', `:(literal)${path}`]) === undefined &&
      refusalOf(() => apply('--check', '--reverse', only)) !== undefined
    );
  });
}

function asGlob(path: string): string {
  return path.replace(/[*?[\\]/g, '\\$&');
}

/** Applies all of a patch, but for `ownSecretFiles`, to the working tree or none of it. False if it was there already. */
export function applyPatch(root: string, patch: Buffer, excludes: string[]): boolean {
  const apply = gitApplyWith(root, patch, [...excludes, ...ownSecretFiles(root, patch).map(asGlob)]);
  const reversible = (): boolean => refusalOf(() => apply('--check', '--reverse')) === undefined;

  const clash = refusalOf(() => {
    apply('--check');
    checkFolders(root, apply);
  });
  // Among identical lines a patch can apply a second time.
  if ((clash !== undefined || filesMatchResult(root, patch, apply)) && reversible()) return false;
  if (clash !== undefined) {
    throw new Error(
      `The changes clash with this checkout, so nothing was changed. --exclude leaves files out.\n${clash}`,
    );
  }
  apply();
  return true;
}

export function hasPatch(root: string, patch: Buffer): boolean {
  const check = (): string =>
    gitApplyWith(root, patch, ownSecretFiles(root, patch).map(asGlob))('--check', '--reverse');
  return refusalOf(check) === undefined;
}

function refusalOf(check: () => unknown): string | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function pathsOf(apply: Apply, ...flags: string[]): string[] {
  return [...apply('--numstat', '-z', ...flags).matchAll(/\S+\t\S+\t([^\0]+)\0/g)].map(
    ([, path = '']) => path,
  );
}

/** Whether every file already has the content that the patch names as its result. */
function filesMatchResult(root: string, patch: Buffer, apply: Apply): boolean {
  const results = [...patch.toString('latin1').matchAll(/^index \w{40}\.\.(\w{40})/gm)].map(
    ([, id = '']) => id,
  );
  const present =
    askGit(root, ['hash-object', '--stdin-paths'], { input: pathsOf(apply).join('\n') })?.split('\n') ?? [];
  return present.length > 0 && present.every((id) => results.includes(id));
}

/** Git's own check misses a file that stands where a folder must go, and the reverse, and then stops halfway. */
function checkFolders(root: string, apply: Apply): void {
  const written = pathsOf(apply);
  const touched = new Set([...written, ...pathsOf(apply, '--reverse')]);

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

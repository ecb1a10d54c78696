import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, relative, resolve } from 'node:path';
import { askGit, git, gitBytes } from './git';
import { chooseHistory } from './history';
import { lfsBlobsOf } from './lfs';
import { usuallyHoldsSecrets } from './secret-files';

export interface CheckoutSnapshot {
  commit: string;
  pack: Buffer;
  /** How many commits it has, if older ones are left out. */
  cutAt?: number;
  /** Undefined in a repository with no commit yet. */
  head?: string;
  /** What differs from HEAD, as `M path`, `A path` or `D path`. */
  uncommitted: string[];
  /** Files that usually hold secrets, and were not asked for. */
  leftOut: string[];
  /** The ways in which the upload differs from the working tree. */
  warnings: string[];
}

const IDENTITY = {
  GIT_AUTHOR_NAME: 'Runtree',
  GIT_AUTHOR_EMAIL: 'runtree@localhost',
  GIT_COMMITTER_NAME: 'Runtree',
  GIT_COMMITTER_EMAIL: 'runtree@localhost',
};

/** Where new objects and indexes go, so that the checkout gains none. */
interface Scratch {
  folder: string;
  objectFolders: string[];
  commits: string[];
  warnings: string[];
  /** Decides on a file that usually holds secrets, by its full path. */
  leavesOut: (file: string) => boolean;
}

/**
 * Packs what the user sees: HEAD with its history and the uncommitted, unignored files, and checked-out submodules' files.
 * An untracked file that usually holds secrets is packed only if `isAskedFor` its path from the root.
 */
export function snapshotCheckout(root: string, isAskedFor: (path: string) => boolean): CheckoutSnapshot {
  if (askGit(root, ['rev-parse', '--show-object-format']) === 'sha256') {
    throw new Error('Repositories with SHA-256 ids are not supported.');
  }
  const leftOut: string[] = [];
  const scratch: Scratch = {
    folder: mkdtempSync(join(tmpdir(), 'runtree-')),
    objectFolders: [],
    commits: [],
    warnings: [],
    leavesOut(file) {
      const path = relative(root, file);
      if (isAskedFor(path)) return false;
      leftOut.push(path);
      return true;
    },
  };
  try {
    mkdirSync(join(scratch.folder, 'objects'));
    const snapshot = commitWorkingTree(root, scratch);
    const env = objectsEnv(scratch);
    const { objects, cutAt, ...history } = chooseHistory(root, snapshot.commit, env);
    const lfs = lfsBlobsOf(root, snapshot.commit, env);
    const contents = gitBytes(root, ['rev-list', '--objects', '--no-walk', '--stdin'], {
      env: { ...env, GIT_NO_REPLACE_OBJECTS: '1' },
      input: `${[...scratch.commits, ...objects, ...lfs.map(([, blob]) => blob)].join('\n')}\n`,
    });
    const pack = gitBytes(root, ['pack-objects', '--quiet', '--stdout'], { env, input: contents });
    return {
      ...snapshot,
      leftOut,
      warnings: scratch.warnings,
      cutAt,
      pack: Buffer.concat([Buffer.from(`${JSON.stringify({ ...history, lfs })}\n`), pack]),
    };
  } finally {
    rmSync(scratch.folder, { recursive: true, force: true });
  }
}

function commitWorkingTree(
  root: string,
  scratch: Scratch,
): Omit<CheckoutSnapshot, 'pack' | 'leftOut' | 'warnings'> {
  const gitPath = (name: string): string => resolve(root, git(root, ['rev-parse', '--git-path', name]));
  const index = join(scratch.folder, `index-${scratch.objectFolders.push(gitPath('objects'))}`);
  // Git needs the index's timestamp to notice an edit made in the same second as the last checkout.
  if (existsSync(gitPath('index'))) cpSync(gitPath('index'), index, { preserveTimestamps: true });
  const stagedWith = (input: string | undefined, args: string[]): string =>
    git(
      root,
      ['-c', 'core.splitIndex=false', '-c', 'core.safecrlf=false', '-c', 'core.hooksPath=/dev/null', ...args],
      {
        env: { ...objectsEnv(scratch), ...IDENTITY, GIT_INDEX_FILE: index },
        input,
      },
    );
  const staged = (...args: string[]): string => stagedWith(undefined, args);

  // Git does not look at files with these marks, but the user sees them.
  const hidden = new Set<string>();
  for (const [, path = ''] of staged('ls-files', '-v', '-z').matchAll(/(?:^|\0)[hSs] ([^\0]+)/g)) {
    if (!existsSync(join(root, path))) continue;
    hidden.add(path);
    for (const mark of ['--no-assume-unchanged', '--no-skip-worktree']) {
      staged('update-index', mark, '--', path);
    }
  }
  const listed = (...flags: string[]): string[] =>
    staged('ls-files', '-z', ...flags)
      .split('\0')
      .filter(Boolean);
  const untracked = listed('--others', '--exclude-standard');
  // Such a mark is the usual way to keep one's own keys in a tracked .env.
  const hiddenEdits = hidden.size > 0 ? listed('--modified').filter((path) => hidden.has(path)) : [];
  const secrets = [...untracked, ...hiddenEdits].filter(
    (path) => usuallyHoldsSecrets(root, path) && scratch.leavesOut(join(root, path)),
  );
  const unborn = untracked.filter(
    (path) => path.endsWith('/') && askGit(join(root, path), ['rev-parse', '--verify', 'HEAD']) === undefined,
  );
  scratch.warnings.push(
    ...unborn.map((path) => `${path} is a repository of its own with no commit, and is left out.`),
  );
  const pathspecs = ['.', ...[...unborn, ...secrets].map((path) => `:(exclude,literal)${path}`)];
  stagedWith(pathspecs.join('\0'), ['add', '--all', '--pathspec-from-file=-', '--pathspec-file-nul']);
  const filtered = staged('ls-files', '--', ':(exclude,attr:!filter)', ':(exclude,attr:filter=lfs)').split(
    '\n',
    1,
  )[0];
  if (filtered) {
    scratch.warnings.push(
      `Files with a git filter, such as ${filtered}, reach the agent as git stores them.`,
    );
  }

  for (const [, path = ''] of staged('ls-files', '--stage', '-z').matchAll(
    /(?:^|\0)160000 \w+ 0\t([^\0]+)/g,
  )) {
    if (!existsSync(join(root, path, '.git'))) continue;
    staged(
      'update-index',
      '--cacheinfo',
      `160000,${commitWorkingTree(join(root, path), scratch).commit},${path}`,
    );
  }

  const head = askGit(root, ['rev-parse', '--verify', 'HEAD']);
  const changes = staged(
    'diff',
    '--cached',
    '--name-status',
    '--no-renames',
    '--ignore-submodules=none',
    '-z',
  );
  const uncommitted = [...changes.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, ...change]) => change.join(' '));
  const parent = head ? ['-p', head] : [];
  const commit =
    head && uncommitted.length === 0
      ? head
      : staged('commit-tree', '--no-gpg-sign', ...parent, '-m', 'Uncommitted changes', staged('write-tree'));
  scratch.commits.push(commit);
  return { commit, head, uncommitted };
}

function objectsEnv({ folder, objectFolders }: Scratch): Record<string, string> {
  return {
    GIT_OBJECT_DIRECTORY: join(folder, 'objects'),
    // Quoted, since a path may hold the delimiter.
    GIT_ALTERNATE_OBJECT_DIRECTORIES: objectFolders.map((path) => JSON.stringify(path)).join(delimiter),
  };
}

// Chooses how much of a checkout's history goes into its upload.
import { MB } from '../../domain/common/text';
import { RefName } from '../../domain/project/project';
import { type Branch, tagsIn } from '../../domain/run/upstream';
import type { SnapshotHistory } from '../../domain/task/upload';
import { askGit, git } from './git';

/** Each run of an upload unpacks it anew, so a long history would slow every start. */
const COMMIT_COUNTS = [10_000, 1000, 100];
const MAX_HISTORY_BYTES = 20 * MB;

export interface ChosenHistory extends SnapshotHistory {
  /** The commits and tags to pack. */
  objects: string[];
  /** How many commits those are, if older ones are left out. */
  cutAt?: number;
}

type Ask = (args: string[], input?: string[]) => string;

/** `env` makes `commit` readable, which may not be in the checkout. */
export function chooseHistory(root: string, commit: string, env: Record<string, string>): ChosenHistory {
  // A partial clone would download what it lacks.
  const isPartial = askGit(root, ['config', '--get-regexp', String.raw`\.(promisor|partialclone)$`]);
  const own = { ...env, GIT_NO_REPLACE_OBJECTS: '1' };
  const ask: Ask = (args, input = []) =>
    git(root, args, { env: own, input: input.map((id) => `${id}\n`).join('') });

  const branch = nameIn(askGit(root, ['symbolic-ref', '--quiet', 'HEAD']), 'refs/heads/');
  const base = baseOf(root);
  const parents = (isPartial ? undefined : latestCommits(ask, commit, base)) ?? parentsOf(ask, [commit], 1);
  const cut = [...parents].filter(([, ids]) => ids.some((id) => !parents.has(id))).map(([id]) => id);
  const tags = tagsIn(askGit(root, ['show-ref', '--tags', '--dereference']) ?? '').filter((tag) =>
    parents.has(tag.commit),
  );
  const roots = [...parents].filter(([, ids]) => ids.length === 0).map(([id]) => id);
  // In a shallow clone, a commit may only seem to have no parents.
  const hidden = roots.filter((id) => /^tree \w+\nparent /.test(ask(['cat-file', 'commit', id])));
  return {
    branch,
    base: base && parents.has(base.commit) ? base : null,
    tags,
    shallow: [...cut, ...hidden],
    objects: [...parents.keys(), ...tags.map(({ id }) => id)],
    cutAt: cut.length > 0 ? parents.size : undefined,
  };
}

/** The parents of each, for as many commits as fit. */
function latestCommits(ask: Ask, commit: string, base: Branch | null): Map<string, string[]> | undefined {
  const bytesOf = (commits: string[]): number =>
    Number(ask(['rev-list', '--objects', '--disk-usage', '--no-walk', '--stdin'], commits));
  const tips = base ? [commit, base.commit] : [commit];
  try {
    const maxBytes = bytesOf([commit]) + MAX_HISTORY_BYTES;
    for (const count of COMMIT_COUNTS) {
      const parents = parentsOf(ask, tips, count);
      if (bytesOf([...parents.keys()]) <= maxBytes) return parents;
    }
  } catch {
    // Damage in the history need not stop a run on the present files.
  }
  return undefined;
}

/** Counts from each tip by itself, or a busy base could crowd out the checkout's own commits. */
function parentsOf(ask: Ask, tips: string[], count: number): Map<string, string[]> {
  const lines = tips.flatMap((tip) => ask(['rev-list', '--parents', `-${count}`, tip]).split('\n'));
  return new Map(lines.map((line) => [line.slice(0, 40), line.split(' ').slice(1)]));
}

/** The remote's default branch, as the checkout last saw it. */
function baseOf(root: string): Branch | null {
  const usual = ['main', 'master'];
  const candidates = [
    askGit(root, ['symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD']),
    ...usual.map((name) => `refs/remotes/origin/${name}`),
    ...usual.map((name) => `refs/heads/${name}`),
  ];
  for (const ref of candidates) {
    const name = nameIn(ref, 'refs/remotes/origin/') ?? nameIn(ref, 'refs/heads/');
    const commit = ref && name && askGit(root, ['rev-parse', '--quiet', '--verify', `${ref}^{commit}`]);
    if (name && commit) return { name, commit };
  }
  return null;
}

function nameIn(ref: string | undefined, folder: string): string | null {
  return (ref?.startsWith(folder) && RefName.safeParse(ref.slice(folder.length)).data) || null;
}

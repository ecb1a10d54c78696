// Puts one branch's work on top of another commit, as a cherry-pick would, but with no checkout.
import { createHash } from 'node:crypto';
import { storable } from '../../domain/common/text';
import { identityOf } from '../../domain/run/commit-identity';
import { DIFF, PATCH } from '../../domain/run/patch';
import type { Patch } from '../../domain/workflow/combination';
import { git, gitAnswer, gitStream } from '../../integrations/git/command';
import { contains } from '../../integrations/git/repository';
import type { Range } from '../../store/work';
import { withConflictMarkers } from './commits';
import { mergeTrees } from './merge-tree';
import { ownWork } from './own-work';
import type { Source } from './source';

/** What conflict markers call the two sides. */
const [OURS, THEIRS] = ['already-there', 'your-change'];

/** The lines of a diff that say where a change is, or what surrounds it. */
const PLACES = /(?<=^|\n)(@@|index|similarity index) [^\n]*/g;

export interface Applied {
  /** The files that clash have conflict markers in it. */
  tree: string;
  conflicts: string[];
  parents: string[];
}

/** `source.repo` has `onto` and the patch's commits. Its origin and base are the patch's own. */
export async function applyPatch(source: Source, patch: Patch, onto: string): Promise<Applied> {
  const { repo, signal } = source;
  const own = await ownWork(source, patch);
  // Where the branch has merged more of the base than `onto` has, that merge is part of its work.
  const merged = own.from === patch.from ? [] : await baseCommitsBeyond(source, patch.to, onto);
  const from = merged.length > 0 ? patch.from : own.from;

  // Before 2.40, `merge-tree` cannot be told its base. So both sides are made children of that commit alone.
  const updates = [];
  for (const [name, commit] of Object.entries({ [OURS]: onto, [THEIRS]: patch.to })) {
    const child = ['commit-tree', `${commit}^{tree}`, '-p', from, '-m', name];
    updates.push(`update refs/heads/${name} ${await git(child, { repo, signal, env: identityOf(null) })}\n`);
  }
  await git(['update-ref', '--stdin'], { repo, signal, input: updates.join('') });
  const { tree, conflicts, splitFolders } = await mergeTrees(source, OURS, {
    name: patch.key,
    commit: THEIRS,
  });
  const clashing = new Set([...conflicts, ...splitFolders, ...(await newlyMarked(source, onto, tree))]);
  return { tree, conflicts: [...clashing], parents: [onto, ...merged] };
}

/** An earlier clash still counts while its markers are in the work, also in a file that has since been renamed. */
async function newlyMarked(source: Source, onto: string, tree: string): Promise<string[]> {
  const { repo, signal } = source;
  const search = [...DIFF, '--name-only', '-z', `-G^(<{7,} ${OURS}|>{7,} ${THEIRS})`, onto, tree];
  const files = (await git(search, { repo, signal })).split('\0').filter(Boolean);
  return files.length > 0 ? (await withConflictMarkers(source, tree, files)).map(storable) : [];
}

async function baseCommitsBeyond(source: Source, commit: string, onto: string): Promise<string[]> {
  const { repo, signal, target } = source;
  const taken = target && (await gitAnswer(['merge-base', '--all', commit, target.commit], { repo, signal }));
  const beyond = [];
  for (const each of taken?.split('\n') ?? []) if (!(await contains(source, onto, each))) beyond.push(each);
  return beyond;
}

/** Covers every changed byte, path and mode, and neither the lines' numbers nor the lines around them. */
export async function fingerprintOf(
  { repo, signal }: Pick<Source, 'repo' | 'signal'>,
  { from, to }: Range,
): Promise<string> {
  const digest = createHash('sha256');
  let unfinished = '';
  for await (const chunk of gitStream([...PATCH, '--unified=0', from, to], { repo, signal })) {
    const end = chunk.lastIndexOf('\n') + 1;
    if (end > 0) {
      digest.update((unfinished + chunk.toString('latin1', 0, end)).replace(PLACES, '$1'), 'latin1');
      unfinished = '';
    }
    unfinished += chunk.toString('latin1', end);
  }
  return digest.digest('hex');
}

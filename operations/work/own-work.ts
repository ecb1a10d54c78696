// What came with the base branch is nobody's work, though it lies between two commits of a run.
import { someOf } from '../../domain/common/text';
import { identityOf } from '../../domain/run/commit-identity';
import { RunFault } from '../../domain/run/failure';
import { git, gitAnswer } from '../../integrations/git/command';
import { contains } from '../../integrations/git/repository';
import type { Range } from '../../store/work';
import { mergeTrees } from './merge-tree';
import type { Source } from './source';

const MAX_NAMED_CONFLICTS = 20;

export interface OwnWork extends Range {
  /** The base branch's name, if `from` had to be merged with it. */
  merged?: string;
  /** The files in which that merge clashed. */
  conflicts: string[];
}

/**
 * Moves the start of a range to what git itself makes of it and of the base's commits that the end has.
 * What then differs was decided by the agent: its edits, and how it resolved the conflicts.
 */
export async function ownWork(source: Source, { from, to }: Range, base = source.target): Promise<OwnWork> {
  const { repo, origin } = source;
  const work: OwnWork = { from, to, conflicts: [] };
  if (!base || base.commit === origin || from === to) return work;

  const taken = await gitAnswer(['merge-base', '--all', to, base.commit], { repo });
  for (const commit of taken?.split('\n') ?? []) {
    if (await contains(source, work.from, commit)) continue;
    // A commit from inside a merged pull request may have what was mended before the merge.
    const states = await git(['rev-list', '--first-parent', base.commit, `^${from}`], { repo });
    if (!states.includes(commit)) continue;
    if (await contains(source, commit, work.from)) {
      work.from = commit;
      continue;
    }
    const { tree, conflicts } = await mergeTrees(source, work.from, { name: base.name, commit });
    const merge = ['commit-tree', tree, '-p', work.from, '-p', commit, '-m', 'Merge'];
    work.from = await git(merge, { repo, env: identityOf(null) });
    work.merged = base.name;
    work.conflicts.push(...conflicts);
  }
  return work;
}

export function unresolvedWithBase(files: string[]): RunFault {
  return new RunFault(
    'merge_conflict',
    `The merge of the base branch is still unresolved in ${someOf(files.slice(0, MAX_NAMED_CONFLICTS), files.length)}`,
    'The work is kept. Follow the run up, and have the agent resolve those files.',
  );
}

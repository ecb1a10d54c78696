import { RunFault } from '../../domain/run/failure';
import type { SandboxRun } from '../../domain/run/stored';
import { mayBeAdded, plainPattern } from '../../domain/workflow/protect';
import { git } from '../../integrations/git/command';
import { changedFiles } from '../../operations/work/commits';
import type { Source } from '../../operations/work/source';

/** Judged from verified commits, before any code of the work has run. Returns notices for the gate's log. */
export async function checkProtectedPaths(
  { spec: { protect } }: SandboxRun,
  source: Source,
  commit: string,
): Promise<string[]> {
  if (!protect) return [];
  const { paths, since } = protect;
  const range = { from: since, to: commit };
  const pathspecs = paths.flatMap(pathspecsOf);
  const altered = await changedFiles(source, range, '--diff-filter=a', '--', ...pathspecs);
  const added = await changedFiles(source, range, '--diff-filter=A', '--', ...pathspecs);
  const refused = [...altered, ...added.filter((path) => !mayBeAdded(path, paths))];
  if (refused.length > 0) {
    throw new RunFault('protected_path', `The work changed protected paths: ${refused.join(', ')}`);
  }

  const emptyTree = await git(['hash-object', '-t', 'tree', '/dev/null'], { repo: source.repo });
  const notices = [];
  for (const path of paths) {
    const guarded = await changedFiles(source, { from: emptyTree, to: since }, '--', ...pathspecsOf(path));
    if (guarded.length === 0) notices.push(`The pattern ${path} in \`protect\` matches no file so far.`);
  }
  return notices;
}

/** Git takes a plain folder for all that is in it, but not a folder that a glob matches. */
function pathspecsOf(pattern: string): string[] {
  const glob = `:(glob)${plainPattern(pattern)}`;
  return [glob, `${glob}/**`];
}

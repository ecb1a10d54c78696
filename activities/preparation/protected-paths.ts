import { RunFault } from '../../domain/run/failure';
import type { SandboxRun } from '../../domain/run/stored';
import { mayBeAdded, pathspecsOf } from '../../domain/workflow/protect';
import { git, GitError } from '../../integrations/git/command';
import { changedFiles } from '../../operations/work/commits';
import type { Source } from '../../operations/work/source';

/** Judged from verified commits, before any code of the work has run. Returns notices for the gate's log. */
export async function checkProtectedPaths(
  { spec: { protect } }: SandboxRun,
  source: Source,
  commit: string,
  testPatterns: string[],
): Promise<string[]> {
  if (!protect) return [];
  const { paths, since } = protect;
  const range = { from: since, to: commit };
  const pathspecs = paths.flatMap(pathspecsOf);
  const altered = await changedFiles(source, range, '--diff-filter=a', '--', ...pathspecs);
  const added = await changedFiles(source, range, '--diff-filter=A', '--', ...pathspecs);
  const tests =
    testPatterns.length > 0
      ? await changedFiles(source, range, '--', ...testPatterns.flatMap(pathspecsOf))
      : [];
  const refused = [...altered, ...added.filter((path) => !mayBeAdded(path, paths, tests))];
  if (refused.length > 0) {
    throw new RunFault('protected_path', `The work changed protected paths: ${refused.join(', ')}`);
  }

  // One listing serves all patterns: git fails it, and names each pathspec that matched nothing.
  const list = ['ls-files', '--error-unmatch', `--with-tree=${since}`, '--', ...pathspecs];
  const listing = await git(list, source).catch((error: unknown) => {
    if (error instanceof GitError && error.message.includes('did not match')) return error;
    throw error;
  });
  if (!(listing instanceof GitError)) return [];
  return paths
    .filter((path) => pathspecsOf(path).every((spec) => listing.message.includes(`'${spec}' did not match`)))
    .map((path) => `The pattern ${path} in \`protect\` matches no file so far.`);
}

// Which item wrote what, in a round whose items have one commit each.
import type { Authorship, Pushed } from '../../domain/batch/concerns';
import { git, gitAnswer } from '../../integrations/git/command';
import type { Source } from '../work/source';

/** Each costs two calls of git. */
const MAX_FILES = 200;

export async function readAuthorship(
  { repo, origin, signal }: Source,
  tip: string,
  items: Pushed[],
  paths: string[],
): Promise<Authorship> {
  const keyOf = new Map(items.map(({ key, commit }) => [commit, key]));
  const range = `${origin}..${tip}`;
  const authorship: Authorship = new Map();
  for (const path of [...new Set(paths)].slice(0, MAX_FILES)) {
    const commits = await git(['rev-list', range, '--', `:(literal)${path}`], { repo, signal });
    const exists = await gitAnswer(['rev-parse', '--verify', '--quiet', `${tip}:${path}`], { repo, signal });
    const blame = exists ? await git(['blame', '--incremental', range, '--', path], { repo, signal }) : '';
    const lines = [...blame.matchAll(/^([\da-f]{40}) \d+ (\d+) (\d+)$/gm)].flatMap(
      ([, commit = '', from, count]) => {
        const key = keyOf.get(commit);
        return key ? { key, from: Number(from), to: Number(from) + Number(count) - 1 } : [];
      },
    );
    authorship.set(path, { keys: commits.split('\n').flatMap((commit) => keyOf.get(commit) ?? []), lines });
  }
  return authorship;
}

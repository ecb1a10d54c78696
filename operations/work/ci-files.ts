import { GITLAB_CI_FILE, includedBy, isCiFile } from '../../domain/publishing/ci-files';
import type { ChangeSummary } from '../../domain/run/run';
import { storable } from '../../domain/common/text';
import { git } from '../../integrations/git/command';
import type { Source } from './source';

const MAX_SHOWN = 100;

const isYaml = (path: string): boolean => /\.ya?ml$/.test(path);

/** The CI's own files among these. */
export async function ciFilesAmong(source: Source, paths: string[]): Promise<string[]> {
  const includes = paths.some(isYaml) ? await gitlabIncludes(source) : [];
  return paths.filter(
    (path) => isCiFile(path) || (isYaml(path) && includes.some((isIncluded) => isIncluded(path))),
  );
}

/** For whoever approves the change to these files. */
export async function ciSummary(source: Source, paths: string[]): Promise<Pick<ChangeSummary, 'ciFiles'>> {
  const ciFiles = await ciFilesAmong(source, paths);
  return ciFiles.length > 0 ? { ciFiles: ciFiles.slice(0, MAX_SHOWN).map(storable) } : {};
}

/** The origin's includes are enough: to include a further file, the work has to change one of them. */
async function gitlabIncludes({ repo, origin, signal }: Source): Promise<((path: string) => boolean)[]> {
  const list = async (...paths: string[]): Promise<string[]> =>
    (await git(['ls-tree', '-r', '-z', '--name-only', origin, ...paths], { repo, signal })).split('\0');
  if (!(await list(GITLAB_CI_FILE)).includes(GITLAB_CI_FILE)) return [];

  const yamlFiles = (await list()).filter(isYaml);
  const files = new Set([GITLAB_CI_FILE]);
  const includes = [];
  // The loop also visits the files that it adds.
  for (const file of files) {
    const isIncluded = includedBy(await git(['cat-file', 'blob', `${origin}:${file}`], { repo, signal }));
    includes.push(isIncluded);
    for (const path of yamlFiles) if (isIncluded(path)) files.add(path);
  }
  return includes;
}

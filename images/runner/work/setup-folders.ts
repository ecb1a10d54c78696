// Git is told to ignore the whole of a large folder that the setup made. What is added there later may be the agent's
// own or only more of a build's output, so it is left aside.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { CHECKOUT, SETUP_FOLDERS } from '../../layout';
import { type Git, gitIn, onDisk } from '../git';
import { statsOf } from './baseline';
import type { Place, Work } from './places';
import { gitOn, type Repository } from './repository';
import { tooLargeAmong } from './too-large';

/** Nothing in such a folder is the agent's work. */
export const INSTALLED = /(^|\/)(node_modules|\.?venv|__pycache__|target|obj)\//;

type Folders = [folder: string, files: string[]][];

export async function recordSetupFolders(folders: string[]): Promise<void> {
  const records: Folders = [];
  for (const folder of folders) records.push([folder, await untrackedIn(gitIn(CHECKOUT), folder)]);
  writeFileSync(SETUP_FOLDERS, JSON.stringify(records));
}

export async function placesInSetupFolders(repository: Repository, checkout: Work): Promise<Place[]> {
  if (!existsSync(SETUP_FOLDERS)) return [];
  const places: Place[] = [];
  for (const [folder, files] of JSON.parse(readFileSync(SETUP_FOLDERS, 'utf8')) as Folders) {
    const git = gitOn(repository, CHECKOUT);
    await git('read-tree', checkout.tree);
    const made = new Set(files);
    const added = (await untrackedIn(git, folder)).filter((path) => !made.has(path));
    if (added.length === 0) continue;
    const work = await addedToBase(repository, added).catch(() => undefined);
    places.push({ name: `the setup's folder ${folder}`, repository, work });
  }
  return places;
}

/** Only .gitignore files count here, not the setup's exclusions. A path that ends in a slash is another repository. */
async function untrackedIn(git: Git, folder: string): Promise<string[]> {
  const others = ['ls-files', '-z', '--others', '--exclude-per-directory=.gitignore'];
  const paths = await git.list([...others, '--', `:(literal)${folder}`]);
  return paths.filter((path) => !path.endsWith('/') && !INSTALLED.test(path));
}

async function addedToBase(repository: Repository, paths: string[]): Promise<Work> {
  const { baseCommit, limits } = repository.job;
  const tooLarge = new Set(tooLargeAmong(CHECKOUT, paths, repository.baseline));
  const fits = (path: string): boolean =>
    !tooLarge.has(path) && (statsOf(onDisk(CHECKOUT, path))?.size ?? 0) <= limits.bundleMb * 1024 * 1024;
  const git = gitOn(repository, CHECKOUT);
  await git('read-tree', baseCommit);
  await git.list(['update-index', '-z', '--add', '--stdin'], paths.filter(fits));
  return { head: baseCommit, tree: await git('write-tree'), tooLarge: paths.filter((path) => !fits(path)) };
}

import { join } from 'node:path/posix';
import { RunFault } from '../../domain/run/failure';
import { locateRepo, repoIdentity, submoduleUrl, withoutCredentials } from '../../domain/project/repo-url';
import type { Checkout } from '../../domain/sandbox/sandbox';
import { git } from '../../integrations/git/command';
import type { Remote } from '../../integrations/git/remote';
import { borrowObjects, hasCommit } from '../../integrations/git/repository';
import { mirrorWith } from './mirror';
import { listFiles, type TreeEntry } from './source';

const MAX_SUBMODULES = 200;

interface Link extends Checkout {
  url?: string;
}

interface Parent extends Checkout {
  remote?: Remote;
  /** The commit of this repository that the base branch has. */
  onBase?: string;
}

/**
 * Makes the commit of every submodule, nested ones too, readable in the source's repository.
 * `absent` are those that a snapshot left out, or that `.gitmodules` gives no way to fetch.
 */
export async function gatherSubmodules(
  projectId: string,
  source: { repo: string; commit: string; files: TreeEntry[] } & Pick<Parent, 'remote' | 'onBase'>,
  signal: AbortSignal,
): Promise<{ submodules: Checkout[]; absent: string[] }> {
  const { repo } = source;
  const parents: Parent[] = [
    { path: '.', commit: source.commit, remote: source.remote, onBase: source.onBase },
  ];
  const absent: string[] = [];

  for (const parent of parents) {
    const files = parent.path === '.' ? source.files : await listFiles({ repo, signal }, parent.commit);
    const links = await linksIn(repo, files);
    const pins = links.length > 0 ? await pinsForApp(projectId, repo, parent, signal) : undefined;
    for (const { url, commit, ...link } of links) {
      const path = join(parent.path, link.path);
      const remote = parent.remote && url ? submoduleRemote(parent.remote, url, path) : undefined;
      const onBase = remote && pins?.get(repoIdentity(remote.url));
      if (remote) {
        const isWithheld = Boolean(remote.credential && pins && !onBase);
        if (isWithheld) remote.credential = undefined;
        const mirror = await mirrorWith(projectId, remote, commit, signal).catch(
          blameSubmodule(path, isWithheld),
        );
        await borrowObjects(repo, mirror);
      }

      if (!(await hasCommit(repo, commit))) absent.push(path);
      else if (parents.push({ path, commit, remote, onBase }) > MAX_SUBMODULES) {
        throw new RunFault('checkout_failed', `The repository has ${MAX_SUBMODULES} submodules or more`);
      }
    }
  }
  return { submodules: parents.slice(1).map(({ path, commit }) => ({ path, commit })), absent };
}

/** `.gitmodules` is untrusted: it may neither send the credential to another host nor read the worker's disk. */
export function submoduleRemote(parent: Remote, declaredUrl: string, path: string): Remote {
  const url = submoduleUrl(parent.url, withoutCredentials(declaredUrl));
  const [from, to] = [locateRepo(parent.url), locateRepo(url)];
  if (!to || (to.transport === 'file' && from?.transport !== 'file')) {
    throw new RunFault(
      'checkout_failed',
      `The submodule ${path} is at ${url}`,
      'Give it an HTTP(S) or SSH address in .gitmodules.',
    );
  }
  return { ...parent, url, credential: to.origin === from?.origin ? parent.credential : undefined };
}

/**
 * An app reaches many repositories, and an agent or a pull request can name any in `.gitmodules`. So it reads only
 * those that the base branch names. Gives their commits there, by `repoIdentity`. Undefined without an app.
 */
async function pinsForApp(
  projectId: string,
  repo: string,
  { path, remote, onBase }: Parent,
  signal: AbortSignal,
): Promise<Map<string, string> | undefined> {
  if (remote?.credential?.kind !== 'github_app') return undefined;
  if (!onBase) return new Map();
  if (!(await hasCommit(repo, onBase))) {
    await borrowObjects(
      repo,
      await mirrorWith(projectId, remote, onBase, signal).catch(blameSubmodule(path)),
    );
  }
  const links = await linksIn(repo, await listFiles({ repo, signal }, onBase));
  const identityOf = (url: string): string => repoIdentity(submoduleUrl(remote.url, withoutCredentials(url)));
  return new Map(links.flatMap(({ url, commit }) => (url ? [[identityOf(url), commit]] : [])));
}

async function linksIn(repo: string, files: TreeEntry[]): Promise<Link[]> {
  const links = files.filter(({ isSubmodule }) => isSubmodule);
  if (links.length === 0) return [];
  const declaration = files.find(({ path }) => path === '.gitmodules');
  const urls = declaration && (await declaredUrls(repo, declaration.id));
  return links.map(({ path, id }) => ({ path, commit: id, url: urls?.get(path) }));
}

/** By path. A submodule marked `update = none` has asked not to be fetched. */
async function declaredUrls(repo: string, blob: string): Promise<Map<string, string | undefined>> {
  const listing = await git(['config', '--null', '--no-includes', '--list', '--blob', blob], { repo });
  const settings = new Map(listing.split('\0').map((entry) => entry.split('\n') as [string, string]));
  return new Map(
    [...settings]
      .filter(([key]) => key.endsWith('.path') && settings.get(key.replace(/path$/, 'update')) !== 'none')
      .map(([key, path]) => [path, settings.get(key.replace(/path$/, 'url'))]),
  );
}

function blameSubmodule(path: string, isAppWithheld = false): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof RunFault)) throw error;
    const mend = isAppWithheld
      ? 'A GitHub App reads only the submodules that the base branch has. Add it there first'
      : 'Make it readable';
    const nextStep = `${mend}, or give it \`update = none\` in .gitmodules.`;
    throw new RunFault(
      error.failure.code,
      `The submodule ${path} could not be fetched. ${error.reason}`,
      nextStep,
    );
  };
}

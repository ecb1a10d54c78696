import { join } from 'node:path/posix';
import { RunFault } from '../../domain/run/failure';
import { locateRepo, submoduleUrl, withoutCredentials } from '../../domain/project/repo-url';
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

/**
 * Makes the commit of every submodule, nested ones too, readable in the source's repository.
 * `absent` are those that a snapshot left out, or that `.gitmodules` gives no way to fetch.
 */
export async function gatherSubmodules(
  projectId: string,
  source: { repo: string; commit: string; files: TreeEntry[]; remote?: Remote },
  signal: AbortSignal,
): Promise<{ submodules: Checkout[]; absent: string[] }> {
  const { repo } = source;
  const parents: (Checkout & { remote?: Remote })[] = [
    { path: '.', commit: source.commit, remote: source.remote },
  ];
  const absent: string[] = [];

  for (const parent of parents) {
    const files = parent.path === '.' ? source.files : await listFiles({ repo, signal }, parent.commit);
    for (const { url, commit, ...link } of await linksIn(repo, files)) {
      const path = join(parent.path, link.path);
      const remote = parent.remote && url ? submoduleRemote(parent.remote, url, path) : undefined;
      if (remote) {
        await borrowObjects(
          repo,
          await mirrorWith(projectId, remote, commit, signal).catch(blameSubmodule(path)),
        );
      }

      if (!(await hasCommit(repo, commit))) absent.push(path);
      else if (parents.push({ path, commit, remote }) > MAX_SUBMODULES) {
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

function blameSubmodule(path: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof RunFault)) throw error;
    const nextStep = 'Make it readable, or give it `update = none` in .gitmodules.';
    throw new RunFault(
      error.failure.code,
      `The submodule ${path} could not be fetched. ${error.reason}`,
      nextStep,
    );
  };
}

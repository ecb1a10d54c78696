import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RunFault } from '../../domain/failure';
import { fetchInto, type Remote } from '../../integrations/git/remote';
import { hasCommit, initRepository } from '../../integrations/git/repository';

const turns = new Map<string, Promise<unknown>>();

/** Mirrors belong to one project, so that nobody reads a repository through another's credential. */
function mirrorPath(home: string, projectId: string, url: string): string {
  return join(home, 'mirrors', projectId, `${hash('sha256', url).slice(0, 16)}.git`);
}

export async function findMirror(
  home: string,
  projectId: string,
  url: string,
  commit: string,
): Promise<string | undefined> {
  const repo = mirrorPath(home, projectId, url);
  return (await hasCommit(repo, commit)) ? repo : undefined;
}

/** Returns the path of a bare mirror that has the commit, fetching it if need be. */
export async function mirrorWith(
  projectId: string,
  remote: Remote,
  commit: string,
  signal: AbortSignal,
): Promise<string> {
  const repo = mirrorPath(remote.home, projectId, remote.url);
  const update = async (): Promise<void> => {
    if (!existsSync(join(repo, 'objects/info'))) await initRepository(repo);
    if (await hasCommit(repo, commit)) return;
    // A ref for each commit keeps it for replays after a force push, and no two fetches contend for one.
    await fetchInto(repo, remote, [`${commit}:refs/commits/${commit}`], signal).catch((error: unknown) => {
      const absent = error instanceof RunFault && /not our ref|unadvertised object/.test(error.message);
      throw absent ? new RunFault('branch_missing', `${remote.url} has no commit ${commit}`) : error;
    });
  };

  // Runs that start together take turns, so that the first one's download serves the rest.
  const turn = (turns.get(repo) ?? Promise.resolve()).then(update, update);
  turns.set(repo, turn);
  await Promise.race([turn, aborted(signal)]);
  return repo;
}

function aborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) =>
    signal.addEventListener('abort', () => reject(signal.reason as Error), { once: true }),
  );
}

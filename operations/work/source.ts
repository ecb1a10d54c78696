import { CommitId } from '../../domain/common/shapes';
import type { SourcedRun } from '../../domain/run/stored';
import { git } from '../../integrations/git/command';
import { type Remote, resolveRef } from '../../integrations/git/remote';
import {
  borrowObjects,
  initRepository,
  markShallow,
  unpackSnapshot,
} from '../../integrations/git/repository';
import { scratchFolder } from '../../integrations/scratch';
import { pinOrigin } from '../../store/run-state';
import { readSnapshotPack } from '../../store/snapshots';
import { readWork } from '../../store/work';
import { projectRemote } from '../projects/remote';
import type { Services } from '../services';
import { findMirror, mirrorWith } from './mirror';

/** A file, or the link to a submodule. */
export interface TreeEntry {
  path: string;
  id: string;
  isSubmodule: boolean;
}

/** A scratch repository that has a run's origin, without the history before it. */
export interface Source extends AsyncDisposable {
  repo: string;
  origin: string;
  /** The name of the branch in the sandbox. */
  branch: string;
  signal: AbortSignal;
}

const UNNAMED_BRANCH = 'work';

/** Also loads `commits`, which runs have made on that origin. */
export async function openSource(
  services: Services,
  run: SourcedRun,
  signal: AbortSignal,
  commits: (string | null | undefined)[] = [],
): Promise<Source> {
  const scratch = await scratchFolder(services.settings.home);
  const repo = scratch.path;
  try {
    const { origin, ref } = await openOrigin(services, run, repo, signal);
    for (const to of new Set(commits)) {
      if (!to || to === origin) continue;
      const input = await readWork(services.db, run.projectId, { from: origin, to });
      await git(['index-pack', '--stdin'], { repo, input, signal });
    }
    const branch = /^refs\/heads\/(.+)/.exec(ref ?? '')?.[1] ?? UNNAMED_BRANCH;
    return { ...scratch, repo, origin, branch, signal };
  } catch (error) {
    await scratch[Symbol.asyncDispose]();
    throw error;
  }
}

async function openOrigin(
  services: Services,
  run: SourcedRun,
  repo: string,
  signal: AbortSignal,
): Promise<{ origin: string; ref?: string }> {
  const { db, settings } = services;
  const { spec, projectId } = run;
  const pin = async (commit: string): Promise<string> => run.originCommit ?? pinOrigin(db, run.id, commit);

  if (spec.snapshotId) {
    const snapshot = await readSnapshotPack(db, run, spec.snapshotId);
    await unpackSnapshot(repo, snapshot.commit, snapshot.pack);
    return { origin: await pin(snapshot.commit) };
  }

  // Asked for only when needed, so that finished work can be kept after its credential has gone.
  const remote = (): Promise<Remote> => projectRemote(services, run, spec);
  const known = run.originCommit ?? CommitId.safeParse(spec.ref).data;
  const { commit, name } = known
    ? { commit: known, name: undefined }
    : await resolveRef(await remote(), spec.ref ?? spec.baseBranch, signal);
  const origin = await pin(commit);
  const mirror =
    (await findMirror(settings.home, projectId, spec.repoUrl, origin)) ??
    (await mirrorWith(projectId, await remote(), origin, signal));

  await initRepository(repo);
  await borrowObjects(repo, mirror);
  await markShallow(repo, origin);
  return { origin, ref: name };
}

/** A commit's files, without those in its submodules. */
export async function listFiles(
  { repo, signal }: Pick<Source, 'repo' | 'signal'>,
  commit: string,
): Promise<TreeEntry[]> {
  const listed = await git(['ls-tree', '-r', '-z', commit], { repo, signal });
  const entries = [...listed.matchAll(/\d+ (\w+) (\w+)\t([^\0]+)/g)];
  return entries.map(([, type, id = '', path = '']) => ({ path, id, isSubmodule: type === 'commit' }));
}

import type { SourcedRun, StoredRun } from '../../domain/run/stored';
import type { Branch, Tag } from '../../domain/run/upstream';
import { git } from '../../integrations/git/command';
import { splitLabel } from '../../integrations/git/labelled-pack';
import type { Remote } from '../../integrations/git/remote';
import {
  borrowObjects,
  initRepository,
  markShallow,
  shallowCommits,
  unpackSnapshot,
} from '../../integrations/git/repository';
import { scratchFolder } from '../../integrations/scratch';
import { pinOrigin } from '../../store/run-state';
import { readSnapshotPack } from '../../store/snapshots';
import { readWork } from '../../store/work';
import { projectRemote } from '../projects/remote';
import type { Services } from '../services';
import { mirrorBeginning } from './beginning';
import { sourcedOf } from './repository';
import { type Borrower, rememberedGit } from './sharing';
import { readTags } from './tags';

/** A file, or the link to a submodule. */
export interface TreeEntry {
  path: string;
  id: string;
  isSubmodule: boolean;
  isLink?: boolean;
}

/** A scratch repository that has a run's origin and its base branch, with their history. */
export interface Source extends AsyncDisposable {
  repo: string;
  origin: string;
  /** The branch that the root run began on. */
  branch: string | null;
  base: Branch | null;
  /** The base, if the work is meant for it. An upload's work leaves only as a patch, which must be whole. */
  target: Branch | null;
  /** Also those on other branches. */
  readTags(): Promise<Tag[]>;
  /** Lends it its objects. An upload has none. */
  mirror?: string;
  remote(): Promise<Remote>;
  /** The blobs that hold the files which its work has put in Git LFS, by their ids there. */
  lfsBlobs: Map<string, string>;
  /** The same, for those that came with an upload. */
  uploadedLfs?: Map<string, string>;
  signal: AbortSignal;
}

/** Also loads `commits`, which runs have made on that origin. A node of a batch may have a newer one than its root. */
export async function openSource(
  services: Services,
  stored: StoredRun,
  signal: AbortSignal,
  commits: (string | null | undefined)[] = [],
): Promise<Source> {
  const run = await sourcedOf(services.db, stored);
  const scratch = await scratchFolder(services.settings.home);
  const repo = scratch.path;
  const remote = (): Promise<Remote> => projectRemote(services, run, run.spec);
  try {
    const opened = await openOrigin(services, run, { repo, remote, signal });
    const lfsBlobs = new Map<string, string>();
    for (const to of new Set(commits)) {
      if (!to || to === opened.origin) continue;
      const work = await readWork(services.db, run.projectId, { from: opened.origin, to });
      const { label, pack } = await splitLabel(work);
      await git(['index-pack', '--stdin'], { repo, input: pack, signal });
      const { lfs = [] } = JSON.parse(label || '{}') as { lfs?: [string, string][] };
      for (const [oid, blob] of lfs) lfsBlobs.set(oid, blob);
    }
    return { ...scratch, ...opened, repo, remote, lfsBlobs, signal };
  } catch (error) {
    await scratch[Symbol.asyncDispose]();
    throw error;
  }
}

async function openOrigin(
  services: Services,
  run: SourcedRun,
  { repo, remote, signal }: Pick<Source, 'repo' | 'remote' | 'signal'>,
): Promise<Pick<Source, 'origin' | 'branch' | 'base' | 'target' | 'readTags' | 'mirror' | 'uploadedLfs'>> {
  const { db } = services;
  if (run.spec.snapshotId) {
    const snapshot = await readSnapshotPack(db, run, run.spec.snapshotId);
    const { branch, base, tags, lfs } = await unpackSnapshot(repo, snapshot.commit, snapshot.pack);
    const origin = run.originCommit ?? (await pinOrigin(db, run.id, snapshot.commit));
    return {
      origin,
      branch,
      base,
      target: null,
      uploadedLfs: new Map(lfs),
      readTags: () => Promise.resolve(tags),
    };
  }

  const { origin, upstream, mirror } = await mirrorBeginning(services, run, signal);
  initRepository(repo);
  await borrowObjects(repo, mirror);
  await markShallow(repo, await shallowCommits(mirror));
  const { branch, base, staysOffBase, tags } = upstream;
  const target = staysOffBase ? null : base;
  return { origin, branch, base, target, mirror, readTags: () => readTags(mirror, tags, remote, signal) };
}

/** A commit's files, without those in its submodules. */
export async function listFiles(source: Borrower, commit: string): Promise<TreeEntry[]> {
  const listed = await rememberedGit(['ls-tree', '-r', '-z', commit], source);
  const entries = [...listed.matchAll(/(\d+) (\w+) (\w+)\t([^\0]+)/g)];
  return entries.map(([, mode, type, id = '', path = '']) => ({
    path,
    id,
    isSubmodule: type === 'commit',
    ...(mode === '120000' && { isLink: true }),
  }));
}

import { CommitId } from '../../domain/common';
import { type Remote, resolveRef } from '../../integrations/git/remote';
import {
  borrowObjects,
  initRepository,
  markShallow,
  unpackSnapshot,
} from '../../integrations/git/repository';
import { projectRemote } from '../../operations/project-remote';
import type { Services } from '../../operations/services';
import { pinBaseCommit, type ScopedRun } from '../../store/runs';
import { readSnapshotPack } from '../../store/snapshots';
import { mirrorWith } from './mirror';

/** What a run starts from. */
export interface Source {
  /** A scratch repository that can read the commit. */
  repo: string;
  commit: string;
  /** The name of the branch in the sandbox. */
  branch: string;
  /** Absent for a snapshot, which needs no remote and no credential. */
  remote?: Remote;
}

const UNNAMED_BRANCH = 'work';

export async function openSource(
  services: Services,
  run: ScopedRun,
  repo: string,
  signal: AbortSignal,
): Promise<Source> {
  const { db } = services;
  const { spec } = run;

  if (spec.snapshotId) {
    const snapshot = await readSnapshotPack(db, run, spec.snapshotId);
    await unpackSnapshot(repo, snapshot);
    return { repo, commit: await pinBaseCommit(db, run.id, snapshot.commit), branch: UNNAMED_BRANCH };
  }

  const remote = await projectRemote(services, run, spec);
  const known = run.baseCommit ?? CommitId.safeParse(spec.ref).data;
  const ref = known
    ? { name: '', commit: known }
    : await resolveRef(remote, spec.ref ?? spec.baseBranch, signal);
  const commit = await pinBaseCommit(db, run.id, ref.commit);

  await initRepository(repo);
  await borrowObjects(repo, await mirrorWith(run.projectId, remote, commit, signal));
  await markShallow(repo, commit);
  return { repo, commit, branch: /^refs\/heads\/(.+)/.exec(ref.name)?.[1] ?? UNNAMED_BRANCH, remote };
}

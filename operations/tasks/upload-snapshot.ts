import type { Scope } from '../../domain/common/shapes';
import { invalid } from '../../domain/common/refusal';
import type { Snapshot } from '../../domain/task/upload';
import { GitError } from '../../integrations/git/command';
import { hasCommit, unpackSnapshot } from '../../integrations/git/repository';
import { scratchFolder } from '../../integrations/scratch';
import { readProject } from '../../store/projects';
import { insertSnapshot, type SnapshotPack } from '../../store/snapshots';
import { refuseIfArchived } from '../../domain/common/archiving';
import type { Services } from '../services';

export async function uploadSnapshot(
  { db, settings }: Services,
  scope: Scope,
  projectId: string,
  snapshot: SnapshotPack,
): Promise<Snapshot> {
  refuseIfArchived('project', await readProject(db, scope, projectId));

  await using repo = await scratchFolder(settings.home);
  await unpackSnapshot(repo.path, snapshot).catch((error: unknown) => {
    throw error instanceof GitError ? invalid('body', `must be a git pack (${error.message})`) : error;
  });
  if (!(await hasCommit(repo.path, snapshot.commit))) {
    throw invalid('commit', 'the pack does not hold this commit with all of its files');
  }
  return await insertSnapshot(db, scope, projectId, snapshot);
}

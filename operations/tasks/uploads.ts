import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { refuseIfArchived } from '../../domain/common/archiving';
import { invalid } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { asLines } from '../../domain/sandbox/lfs';
import type { Snapshot } from '../../domain/task/upload';
import { git, GitError } from '../../integrations/git/command';
import { hasCommit, unpackSnapshot } from '../../integrations/git/repository';
import { scratchFolder } from '../../integrations/scratch';
import * as attachments from '../../store/attachments';
import { readProject } from '../../store/projects';
import { insertSnapshot, type SnapshotPack } from '../../store/snapshots';
import { onDatabase } from '../on-database';
import type { Services } from '../services';

export const uploadAttachment = onDatabase(attachments.insertAttachment);
export const getAttachment = onDatabase(attachments.readAttachment);
export const getAttachmentContent = onDatabase(attachments.readAttachmentFile);
export const listAttachments = onDatabase(attachments.selectAttachments);

export async function uploadSnapshot(
  { db, settings }: Services,
  scope: Scope,
  projectId: string,
  { commit, pack }: SnapshotPack,
): Promise<Snapshot> {
  await using repo = await scratchFolder(settings.home);
  // It is read twice: by git to check it, and then into Postgres.
  const file = join(repo.path, 'upload');
  await writeFile(file, pack);
  async function* read(): AsyncGenerator<Buffer> {
    yield* createReadStream(file);
  }
  refuseIfArchived('project', await readProject(db, scope, projectId));

  const { base, lfs = [] } = await unpackSnapshot(repo.path, commit, read()).catch((error: unknown) => {
    throw error instanceof GitError ? invalid('body', `must be a git pack (${error.message})`) : error;
  });
  if (!(await hasCommit(repo.path, commit))) {
    throw invalid('commit', 'the pack does not hold this commit with all of its files');
  }
  const walk = ['rev-list', '--objects', '--quiet', commit, ...(base ? [`${base.commit}^{commit}`] : [])];
  const input = asLines(lfs.map(([, blob]) => `${blob}^{blob}`));
  await git([...walk, '--stdin'], { repo: repo.path, input }).catch((error: unknown) => {
    throw error instanceof GitError ? invalid('body', `lacks some of its history (${error.message})`) : error;
  });
  return await insertSnapshot(db, scope, projectId, { commit, pack: read() });
}

import { z } from 'zod';
import { CommitId, Id, Timestamp } from '../common/shapes';
import { line } from '../common/text';
import { RefName } from '../project/project';

export const AttachmentName = line(200)
  .regex(/^(?!\.\.?$)[^/\\]*$/, 'must be a file name, without a folder')
  .refine((name) => new TextEncoder().encode(name).length <= 255, 'must be at most 255 bytes');

/** A file for an agent to read. It never changes, so a frozen spec can refer to it. */
export const Attachment = z
  .object({ id: Id, name: AttachmentName, size: z.int(), createdAt: Timestamp })
  .meta({ id: 'Attachment' });
export type Attachment = z.infer<typeof Attachment>;

/** What an upload says of the history in its pack. Without it, the pack holds one commit. */
export const SnapshotHistory = z.object({
  branch: RefName.nullable(),
  base: z.object({ name: RefName, commit: CommitId }).nullable(),
  tags: z.array(z.object({ name: RefName, id: CommitId, commit: CommitId })),
  /** The commits whose parents it lacks. */
  shallow: z.array(CommitId),
  /** For each file in Git LFS that it has: its id there, and the blob with its content. */
  lfs: z.array(z.tuple([z.string(), CommitId])).optional(),
});
export type SnapshotHistory = z.infer<typeof SnapshotHistory>;

/** A checkout as its user saw it: a git pack of a commit with its history, and of its submodules' commits. */
export const Snapshot = z
  .object({ id: Id, projectId: Id, commit: CommitId, size: z.int(), createdAt: Timestamp })
  .meta({ id: 'Snapshot' });
export type Snapshot = z.infer<typeof Snapshot>;

import { z } from 'zod';
import { CommitId, Id, Timestamp } from '../common/shapes';
import { line } from '../common/text';

export const AttachmentName = line(200)
  .regex(/^(?!\.\.?$)[^/\\]*$/, 'must be a file name, without a folder')
  .refine((name) => new TextEncoder().encode(name).length <= 255, 'must be at most 255 bytes');

/** A file for an agent to read. It never changes, so a frozen spec can refer to it. */
export const Attachment = z
  .object({ id: Id, name: AttachmentName, size: z.int(), createdAt: Timestamp })
  .meta({ id: 'Attachment' });
export type Attachment = z.infer<typeof Attachment>;

/** A checkout as its user saw it: a git pack of one commit, and of its submodules' commits. */
export const Snapshot = z
  .object({ id: Id, projectId: Id, commit: CommitId, size: z.int(), createdAt: Timestamp })
  .meta({ id: 'Snapshot' });
export type Snapshot = z.infer<typeof Snapshot>;

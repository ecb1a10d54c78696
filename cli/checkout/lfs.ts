import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { MB } from '../../domain/common/text';
import { MAX_POINTER_BYTES, parsePointer } from '../../domain/sandbox/lfs';
import { git } from './git';

/** Half of what an upload may be. */
const MAX_LFS_BYTES = 100 * MB;

/** Makes blobs of the working tree's files in Git LFS, the smallest first. The worker looks for the rest on the remote. */
export function lfsBlobsOf(
  root: string,
  commit: string,
  env: Record<string, string>,
): [oid: string, blob: string][] {
  const paths = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ':(attr:filter=lfs)'];
  const tracked = new Set(git(root, paths).split('\0').filter(Boolean));
  if (tracked.size === 0) return [];

  const listed = git(root, ['ls-tree', '-r', '-l', '-z', commit], { env });
  const files = [...listed.matchAll(/100\d+ blob (\w+) +(\d+)\t([^\0]+)/g)]
    .filter(([, , size, path = '']) => tracked.has(path) && Number(size) <= MAX_POINTER_BYTES)
    .flatMap(([, id = '', , path = '']) => {
      const pointer = parsePointer(git(root, ['cat-file', 'blob', id], { env }));
      const isThere =
        pointer && lstatSync(join(root, path), { throwIfNoEntry: false })?.size === pointer.size;
      return isThere ? { ...pointer, path } : [];
    });
  let room = MAX_LFS_BYTES;
  return files
    .sort((a, b) => a.size - b.size)
    .filter(({ size }) => (room -= size) >= 0)
    .map(({ oid, path }) => [oid, git(root, ['hash-object', '-w', '--no-filters', '--', path], { env })]);
}

import { renameSync, writeFileSync, type WriteFileOptions } from 'node:fs';

/** Writes a draft and renames it, so that no reader sees half of the file, even after a write to a full disk. */
export function replaceFile(path: string, content: string, options?: WriteFileOptions): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, content, options);
  renameSync(draft, path);
}

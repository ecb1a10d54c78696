import { dirname, join } from 'node:path/posix';
import { MB } from '../../domain/common/text';
import type { RepoFiles } from '../../domain/sandbox/repo-files';
import { gitStream } from '../../integrations/git/command';
import { type Borrower, remembered } from './sharing';
import type { Source, TreeEntry } from './source';

const MAX_LINKS = 5;

/** Undefined if it is larger than `maxBytes`. */
export async function readBlob(
  { repo, signal }: Pick<Source, 'repo' | 'signal'>,
  id: string,
  maxBytes: number,
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of gitStream(['cat-file', 'blob', id], { repo, signal })) {
    if ((size += chunk.length) > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A link is read as the file that it names, if the commit has that. */
export function repoFiles(source: Borrower, files: TreeEntry[]): RepoFiles {
  const entries = new Map(files.filter(({ isSubmodule }) => !isSubmodule).map((file) => [file.path, file]));
  const readText = (id: string, maxBytes: number): Promise<string | undefined> =>
    remembered(source, ['text', id, maxBytes], async () => {
      const bytes = await readBlob(source, id, maxBytes);
      return bytes && new TextDecoder().decode(bytes);
    });
  return {
    paths: [...entries.keys()],
    async read(path, maxBytes = MB) {
      let file = entries.get(path);
      for (let links = 0; file?.isLink && links < MAX_LINKS; links++) {
        const target = await readText(file.id, MB);
        file = target && !target.startsWith('/') ? entries.get(join(dirname(file.path), target)) : undefined;
      }
      return file && !file.isLink ? readText(file.id, maxBytes) : undefined;
    },
  };
}

import { MB } from '../../domain/common/text';
import type { RepoFiles } from '../../domain/sandbox/repo-files';
import { gitStream } from '../../integrations/git/command';
import type { Source, TreeEntry } from './source';

export function repoFiles({ repo, signal }: Pick<Source, 'repo' | 'signal'>, files: TreeEntry[]): RepoFiles {
  const ids = new Map(files.filter(({ isSubmodule }) => !isSubmodule).map(({ path, id }) => [path, id]));
  return {
    paths: [...ids.keys()],
    async read(path, maxBytes = MB) {
      const id = ids.get(path);
      if (!id) return undefined;
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of gitStream(['cat-file', 'blob', id], { repo, signal })) {
        if ((size += chunk.length) > maxBytes) return undefined;
        chunks.push(chunk);
      }
      return new TextDecoder().decode(Buffer.concat(chunks));
    },
  };
}

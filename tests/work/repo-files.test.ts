import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { repoFiles } from '../../operations/work/repo-files';
import { listFiles } from '../../operations/work/source';
import { makeRepo } from '../support/repo';

test('a link is followed inside the commit, and nowhere else', async () => {
  const repo = makeRepo({ '.node-version': '20\n', 'app/a.txt': 'a\n' });
  const links = { 'app/.nvmrc': '../.node-version', loop: 'loop', outside: '/.node-version' };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(repo.path, path));
  const source = { repo: join(repo.path, '.git') };
  const files = repoFiles(source, await listFiles(source, repo.commit()));

  expect(await Promise.all(Object.keys(links).map((path) => files.read(path)))).toEqual([
    '20\n',
    undefined,
    undefined,
  ]);
});

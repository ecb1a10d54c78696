import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { withConflictMarkers } from '../../operations/work/commits';
import { git, gitAgrees, GitError } from '../../integrations/git/command';
import { makeRepo } from '../support/repo';

function clashing() {
  const repo = makeRepo({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
  const clean = repo.git('rev-parse', 'HEAD');
  const commit = repo.commit({ 'a.txt': `${'<'.repeat(7)} ours\n` });
  const remove = (name) => {
    const id = repo.git('rev-parse', name);
    rmSync(join(repo.path, '.git/objects', id.slice(0, 2), id.slice(2)));
  };
  return { source: { repo: join(repo.path, '.git') }, clean, commit, remove };
}

test('conflict markers are found, and their absence is an answer', async () => {
  const { source, clean, commit } = clashing();

  expect(await withConflictMarkers(source, commit, ['a.txt', 'b.txt'])).toEqual(['a.txt']);
  expect(await withConflictMarkers(source, clean, ['a.txt'])).toEqual([]);
});

test.each([
  ['HEAD', /unable to parse object/],
  ['HEAD:a.txt', /unable to read/],
])('a search that cannot read %s does not pass for one that found no markers', async (name, complaint) => {
  const { source, commit, remove } = clashing();
  remove(name);

  await expect(withConflictMarkers(source, commit, ['a.txt'])).rejects.toThrow(complaint);
});

test('a commit that git cannot read does not pass for one that is no ancestor', async () => {
  const { source, clean, commit, remove } = clashing();

  expect(await gitAgrees(['merge-base', '--is-ancestor', commit, clean], source)).toBe(false);
  remove(clean);
  await expect(gitAgrees(['merge-base', '--is-ancestor', clean, commit], source)).rejects.toThrow(
    /Not a valid commit/,
  );
});

test('an input that breaks off fails with its own error, and does not pass for a whole one', async () => {
  async function* input() {
    yield Buffer.from('half');
    throw new Error('Postgres is down');
  }

  await expect(git(['hash-object', '--stdin'], { input: input() })).rejects.toThrow('Postgres is down');
});

test('git that refuses its input does not wait for the rest of it', async () => {
  function* endless() {
    for (;;) yield Buffer.alloc(65_536);
  }

  await expect(git(['index-pack', '--stdin'], { ...clashing().source, input: endless() })).rejects.toThrow(
    GitError,
  );
});

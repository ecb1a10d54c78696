import { mkdirSync, mkdtempSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeUnusedMirrors } from '../../operations/work/mirror';

test('a mirror that is unused goes without a trace, unless its project is busy', async () => {
  const home = mkdtempSync(join(process.env.TEST_FOLDER, 'home-'));
  const inMirrors = (path) => join(home, 'mirrors', path);
  for (const path of ['idle/old.git', 'idle/new.git', 'busy/old.git']) {
    mkdirSync(inMirrors(`${path}/objects`), { recursive: true });
    if (path.includes('old')) utimesSync(inMirrors(path), 1, 1);
  }

  await removeUnusedMirrors(home, 60, ['busy']);

  expect(readdirSync(inMirrors('idle'))).toEqual(['new.git']);
  expect(readdirSync(inMirrors('busy'))).toEqual(['old.git']);
});

test('of the files of Git LFS, each that is unused goes, though others are still used', async () => {
  const home = mkdtempSync(join(process.env.TEST_FOLDER, 'home-'));
  const folder = join(home, 'mirrors/shop/repo.lfs/ab');
  mkdirSync(folder, { recursive: true });
  for (const name of ['old', 'new']) writeFileSync(join(folder, name), name);
  utimesSync(join(folder, 'old'), 1, 1);

  await removeUnusedMirrors(home, 60, []);

  expect(readdirSync(folder)).toEqual(['new']);
});

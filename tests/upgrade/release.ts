import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT, readSettings } from '../../server/settings';
import { outputOf } from '../support/checkout';

/** The commit of each release. What any of them stored must open in the present code. */
export const RELEASES = { '0.1': 'c769508c7eecd6a2caae3d4e382d2f34156d97af' };

export async function unpackRelease(version, root) {
  rmSync(root, { recursive: true, force: true });
  mkdirSync(root, { recursive: true });
  const archive = join(root, 'source.tar');
  await outputOf('git', ['archive', '--output', archive, RELEASES[version]], { cwd: PACKAGE_ROOT });
  await outputOf('tar', ['-xf', archive], { cwd: root });
}

/** A release, taken from this repository's history and built once, with its own dependencies. */
export async function buildRelease(version) {
  const root = join(readSettings().cache, 'releases', RELEASES[version]);
  const ready = join(root, '.ready');
  if (!existsSync(ready)) {
    await unpackRelease(version, root);
    await outputOf('scripts/bootstrap', [], {
      cwd: root,
      env: { ...process.env, DOCKER_HOST: process.env.TEST_DOCKER_HOST },
    });
    writeFileSync(ready, '');
  }
  return { cli: join(root, 'dist/cli/main.js'), example: (name) => join(root, 'examples', `${name}.yaml`) };
}

import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { requireProgram } from '../../cli/stack/programs';
import { PACKAGE_ROOT, readSettings } from '../../server/settings';
import { outputOf } from '../support/checkout';
import { scratch } from '../support/repo';

const LEFT_OUT = ['micromamba', 'mamba', 'conda', 'gitea', 'docker-compose'];

/** This machine's programs, without a conda client or what only that installs. */
function pathWithoutConda() {
  const bin = scratch();
  const taken = new Set(LEFT_OUT);
  const add = (name, target) => taken.has(name) || (taken.add(name), symlinkSync(target, join(bin, name)));
  // Without a client these would be downloaded from their makers, and a test reaches no outside host.
  for (const name of ['temporal', 'initdb']) add(name, requireProgram(readSettings(), name));
  for (const folder of process.env.PATH.split(delimiter).filter(existsSync)) {
    for (const name of readdirSync(folder)) add(name, join(folder, name));
  }
  return bin;
}

test('`npm test` is set up without a conda client, and the long suites name what they lack', async () => {
  const { CHROMIUM, TEST_DOCKER_HOST } = process.env;
  const env = { PATH: pathWithoutConda(), RUNTREE_CACHE: scratch(), DOCKER_HOST: TEST_DOCKER_HOST, CHROMIUM };
  const setUp = (more = {}) =>
    outputOf(join(PACKAGE_ROOT, 'scripts/install-tools'), ['--for-tests'], { env: { ...env, ...more } });

  await expect(setUp()).resolves.toBe('');
  await expect(setUp({ SUITES: 'ci' })).rejects.toThrow('The long suites need `gitea`');
});

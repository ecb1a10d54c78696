import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Repo } from '../repo';

/** A clone of a public repository on a test's forge. Not synchronous, since a fake is served by this process. */
export async function cloneOf({ url }) {
  const clone = new Repo();
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  await promisify(execFile)('git', ['clone', '--quiet', url, clone.path], { env });
  return clone;
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../server/settings';

export const CLI = join(PACKAGE_ROOT, 'dist/cli/main.js');

/** Runs the built CLI. The promise also has the process, and what it has printed so far. */
export function runtree(args, { env, cwd = process.env.TEST_FOLDER, input = '', cli = CLI }) {
  const child = spawn(process.execPath, [cli, ...args], { env, cwd });
  const chunks = [];
  let stderr = '';
  child.stdout.on('data', (chunk) => chunks.push(chunk));
  child.stderr.on('data', (chunk) => (stderr += chunk));
  child.stdin.on('error', () => {}).end(input);

  const printed = () => Buffer.concat(chunks).toString();
  const done = once(child, 'close').then(([code]) => ({
    code,
    stdout: printed(),
    stderr,
    bytes: Buffer.concat(chunks),
    json: () => JSON.parse(printed()),
  }));
  return Object.assign(done, { child, printed });
}

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export type Git = (...args: string[]) => Promise<string>;

/** Runs git without the settings in the agent's home. */
export function gitIn(cwd: string, env: Record<string, string> = {}): Git {
  const environment = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', ...env };
  return async (...args) => {
    const { stdout } = await promisify(execFile)('git', args, { cwd, env: environment, maxBuffer: Infinity });
    return stdout.replace(/\n$/, '');
  };
}

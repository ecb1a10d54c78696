import { execFileSync } from 'node:child_process';
import { homedir } from 'node:os';

let registry: string | undefined;

/** The registry of this machine's npm, without any login: images and sandboxes are told of it. */
export function npmRegistry(): string {
  if (!registry) {
    const printed = execFileSync('npm', ['config', 'get', 'registry'], { cwd: homedir(), encoding: 'utf8' });
    const { origin, pathname } = new URL(printed);
    registry = origin + pathname;
  }
  return registry;
}

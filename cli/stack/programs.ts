import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { PACKAGE_ROOT, type Settings } from '../../server/settings';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';

/** The script may ask a question, and its output must stay out of what `--json` prints. */
export async function installMissingPrograms({ cache }: Settings): Promise<void> {
  const installer = spawn(join(PACKAGE_ROOT, 'scripts/install-tools'), {
    env: { ...process.env, RUNTREE_CACHE: cache },
    stdio: ['inherit', process.stderr, 'inherit'],
  });
  await once(installer, 'close');
  if (installer.exitCode !== 0) throw new Error('This machine could not be set up; the reason is above.');
}

/** Every copy of a program, in the places where `scripts/install-tools` finds or puts it. */
export function findPrograms({ cache }: Settings, name: string): string[] {
  const debianPostgres = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const folders = [
    ...debianPostgres
      .sort((a, b) => Number(b) - Number(a))
      .map((major) => join(DEBIAN_POSTGRES, major, 'bin')),
    ...(process.env.PATH ?? '').split(delimiter),
    '/usr/sbin',
    '/sbin',
    join(cache, 'temporal/bin'),
    join(cache, 'postgres/bin'),
  ];
  return folders
    .map((folder) => join(folder, name))
    .filter((path) => existsSync(path))
    .map((path) => realpathSync(path));
}

export function requireProgram(settings: Settings, name: string): string {
  const [path] = findPrograms(settings, name);
  if (!path) throw new Error(`${name} is not installed. \`runtree up\` installs it.`);
  return path;
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Settings } from '../../settings';

const DEBIAN_POSTGRES = '/usr/lib/postgresql';

/** Every copy of a program, in the places where `scripts/bootstrap` finds or puts it. */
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
  if (!path) throw new Error(`${name} is not installed. \`npm start\` installs it.`);
  return path;
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

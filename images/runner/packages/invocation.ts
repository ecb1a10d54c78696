// Which program a call of `npm`, `pnpm` or `yarn` means, in the folder that it is made in.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import {
  fits,
  majorOf,
  type ManagerVersion,
  type PackageManager,
  pinnedManager,
} from '../../../domain/sandbox/package-manager';
import { AGENT_HOME } from '../../layout';
import { downloadManager } from './download';
import { foldersUpFrom, programsOn, USER_PREFIX } from './places';
import { readJson, readText } from './read-text';
import { registryVariables } from './registry';

export interface Invocation {
  command: string[];
  env: Record<string, string>;
  /** How many of the first arguments are not for the program. */
  ownArguments?: number;
}

export const MANAGER_OF: Record<string, PackageManager> = {
  npm: 'npm',
  npx: 'npm',
  pnpm: 'pnpm',
  yarn: 'yarn',
  yarnpkg: 'yarn',
};

/** For an image that lacks the program. */
const DEFAULT_VERSIONS: Record<PackageManager, string> = { npm: '10', pnpm: '10', yarn: '1' };

/** Or pnpm would itself try to download the version that could not be had. */
const KEEP_PNPM = { npm_config_manage_package_manager_versions: 'false', pnpm_config_pm_on_fail: 'ignore' };

export function invocationOf(program: string, registry: string, asked?: ManagerVersion): Invocation {
  const name = MANAGER_OF[program] ?? 'npm';
  const folders = foldersUpFrom(process.cwd());
  const env = { ...registryVariables(name, folders, registry), ...prefixVariable(name) };

  const checkedIn = name === 'yarn' && !asked && checkedInYarn(folders);
  if (checkedIn) return { command: ['node', checkedIn], env };

  // Corepack's own commands come with `npm install --global corepack`.
  const installed = programsOn(process.env.PATH, program).find(
    (file) => !realpathSync(file).includes('/corepack/'),
  );
  const pinned = asked ?? pinnedIn(folders);
  const fitting = installed?.startsWith(USER_PREFIX) ? undefined : versionForLockfile(name, folders);
  const wanted = pinned?.name === name && pinned.version !== '*' ? pinned : fitting;
  if (installed && (!wanted || fits(versionOf(installed), wanted.version))) {
    return { command: [installed], env };
  }

  const { bin, isSubstitute } = downloadManager(
    wanted ?? { name, version: DEFAULT_VERSIONS[name] },
    registry,
  );
  return {
    command: [join(bin, program)],
    env: { ...env, ...(isSubstitute && name === 'pnpm' && KEEP_PNPM) },
  };
}

/** The image's prefix is read-only. nvm refuses to work if `.npmrc` or the shell sets one, so only the package manager gets it. */
function prefixVariable(name: PackageManager): Record<string, string> {
  const isSet = process.env.npm_config_prefix ?? process.env.NPM_CONFIG_PREFIX;
  const isWritten = /^\s*prefix\s*=/m.test(readText(AGENT_HOME, '.npmrc'));
  return name === 'pnpm' || isSet !== undefined || isWritten ? {} : { npm_config_prefix: USER_PREFIX };
}

/** By the nearest manifest that names one, as Corepack has it. */
export function pinnedIn(folders: string[]): ManagerVersion | undefined {
  for (const folder of folders.filter((each) => !each.includes('/node_modules/'))) {
    const pinned = pinnedManager(readJson(folder, 'package.json'));
    if (pinned) return pinned;
  }
  return undefined;
}

/** Every Yarn hands over to it, so none has to be downloaded. */
function checkedInYarn(folders: string[]): string | undefined {
  if (process.env.YARN_IGNORE_PATH) return undefined;
  return folders
    .flatMap((folder) => {
      const path = /^yarnPath: *["']?([^"'\s]+)/m.exec(readText(folder, '.yarnrc.yml'))?.[1];
      return path ? resolve(folder, path) : [];
    })
    .find((file) => existsSync(file));
}

/** pnpm and Yarn refuse or rewrite a lockfile of another major version. */
function versionForLockfile(name: PackageManager, folders: string[]): ManagerVersion | undefined {
  if (name === 'npm') return undefined;
  const file = name === 'pnpm' ? 'pnpm-lock.yaml' : 'yarn.lock';
  const folder = folders.find((each) => existsSync(join(each, file)));
  const head = folder ? readText(folder, file).slice(0, 1000) : '';
  const version = name === 'pnpm' ? pnpmFor(head) : yarnFor(head);
  return version === undefined ? undefined : { name, version };
}

function pnpmFor(lockfile: string): string | undefined {
  // Only pnpm 11 and later write several documents.
  if (lockfile.startsWith('---')) return '11';
  const format = majorOf(/^lockfileVersion: *["']?(.*)/m.exec(lockfile)?.[1] ?? '');
  return format === 5 ? '7' : format === 6 ? '8' : undefined;
}

function yarnFor(lockfile: string): string | undefined {
  const format = /^__metadata:\s+version: (\d+)/m.exec(lockfile)?.[1];
  if (format === undefined) return undefined;
  return Number(format) <= 4 ? '2' : Number(format) <= 6 ? '3' : '4';
}

function versionOf(program: string): string {
  return String(readJson(dirname(realpathSync(program)), '../package.json').version);
}

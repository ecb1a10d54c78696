// Package managers come from the worker's registry, by npm, which checks each against the registry's checksum.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { isLaterYarn, majorOf, type ManagerVersion } from '../../../domain/sandbox/package-manager';
import { notifyMisfit } from '../print';
import { unlessItThrows } from '../unless-it-throws';
import { OWN_FILES, programsOn } from './places';
import { readJson, readText } from './read-text';

const DOWNLOADS = join(OWN_FILES, 'package-managers');
/** Beside a download that is another version than was asked for. It holds a sentence that says so. */
const MISFIT = 'misfit';
const MAX_MISFIT_BYTES = 500;
const NO_SUCH_VERSION = /code (ETARGET|E404)\b/;

/** Downloads it, unless an earlier call has. */
export function downloadManager(
  wanted: ManagerVersion,
  registry: string,
): { bin: string; isSubstitute: boolean } {
  const folder = join(DOWNLOADS, encodeURIComponent(`${wanted.name}@${wanted.version}${wanted.hash ?? ''}`));
  if (!existsSync(folder)) {
    mkdirSync(DOWNLOADS, { recursive: true });
    const scratch = mkdtempSync(join(DOWNLOADS, '.'));
    try {
      installOrSubstitute(wanted, scratch, registry);
      // It fails if another call, at the same time, has been quicker.
      unlessItThrows(() => renameSync(scratch, folder));
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
  return { bin: join(folder, 'node_modules/.bin'), isSubstitute: existsSync(join(folder, MISFIT)) };
}

const reported = new Set<string>();

/** Tells of each package manager that could not be had at its version, once. */
export function reportMisfitManagers(): void {
  for (const folder of unlessItThrows(() => readdirSync(DOWNLOADS)) ?? []) {
    const file = join(DOWNLOADS, folder, MISFIT);
    // An agent may have put a pipe there, which would hold up the runner.
    const stats = unlessItThrows(() => lstatSync(file));
    if (reported.has(folder) || !stats?.isFile() || stats.size > MAX_MISFIT_BYTES) continue;
    reported.add(folder);
    notifyMisfit(readText(file));
  }
}

function installOrSubstitute(wanted: ManagerVersion, folder: string, registry: string): void {
  const { name, version } = wanted;
  try {
    install(wanted, folder, registry);
  } catch (error) {
    const major = majorOf(version);
    if (major === undefined || !NO_SUCH_VERSION.test((error as Error).message)) throw error;
    const used = install({ name, version: String(major) }, folder, registry);
    const sentence = `The registry has no ${name} ${version}, so ${name} ${used} is used instead.`;
    writeFileSync(join(folder, MISFIT), sentence);
    console.error(sentence);
  }
}

/** Returns the exact version. */
function install(wanted: ManagerVersion, folder: string, registry: string): string {
  const name = isLaterYarn(wanted) ? '@yarnpkg/cli-dist' : wanted.name;
  const version = /^(stable|berry)$/.test(wanted.version) ? 'latest' : wanted.version;
  const npm = (...args: string[]): string => {
    const flags = [`--registry=${registry}`, '--global=false', '--ignore-scripts', '--loglevel=error'];
    const program = programsOn(process.env.PATH, 'npm').find((file) => !file.includes('/node_modules/'));
    if (!program) throw new Error(`The PATH has no npm to download ${wanted.name} with.`);
    try {
      return execFileSync(program, [...args, ...flags], {
        cwd: folder,
        encoding: 'utf8',
        stdio: 'pipe',
      });
    } catch (cause) {
      const { stderr } = cause as { stderr?: string };
      throw new Error(`${wanted.name} ${wanted.version} could not be downloaded:\n${stderr ?? ''}`, {
        cause,
      });
    }
  };

  writeFileSync(join(folder, 'package.json'), '{}');
  const tarball = npm('pack', `${name}@${version}`, '--json=false').trim().split('\n').at(-1) ?? '';
  npm('install', `./${tarball}`, '--no-audit', '--no-fund', '--include=optional');

  const installed = join(folder, 'node_modules', name);
  // Corepack's hash of a later Yarn is that of its one program file.
  checkHash(wanted, [
    join(folder, tarball),
    ...(isLaterYarn(wanted) ? [join(installed, 'bin/yarn.js')] : []),
  ]);
  rmSync(join(folder, tarball));
  return String(readJson(installed, 'package.json').version);
}

function checkHash({ name, version, hash: pinned }: ManagerVersion, files: string[]): void {
  const [algorithm, digest] = pinned?.split('.') ?? [];
  if (algorithm && !files.some((file) => hash(algorithm, readFileSync(file)) === digest)) {
    throw new Error(`The registry's ${name} ${version} does not have the hash that package.json gives.`);
  }
}

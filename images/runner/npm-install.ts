// A setup in which only npm runs is the one kind whose inputs are known, so its result outlasts a change to the source.
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { dirname, join, normalize, resolve } from 'node:path';
import { digestOf, type Files } from './footprint';

/** npm's settings that name no file and no program, whether as a flag, a variable or a line of `.npmrc`. */
const HARMLESS_SETTING =
  /^((no-)?(audit|fund|progress|update-notifier)|(@[^:]+:)?registry|\/\/.+:(_auth|_authToken|_password|username)|always-auth|engine-strict|ignore-scripts|include|omit|legacy-peer-deps|loglevel|quiet|silent|package-lock|prefer-offline|save-exact|save-prefix)$/;
/** With one of these, bash or Node.js may run a file of the checkout. */
const LOADS_CODE = /^(HOME|BASH_ENV|NODE_OPTIONS|LD_\w+)$/;
/** The image's folders, and those of the toolchains. */
const READ_ONLY = /^\/(usr|bin|sbin|opt|runtree)(\/|$)/;
const READ_BY_NPM =
  /\/(package\.json|package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|\.npmrc|binding\.gyp|node_modules(\/.*)?)$/s;
const INSTALL_SCRIPT = /^((pre|post)?(install|prepare|dependencies)|prepublish)$/;

// A line as people write it, and the two that `domain/sandbox/detected-setup.ts` wraps it in.
const INSTALL = /^npm ci(?<flags>( +--[\w=-]+)*)$/;
const IN_FOLDER = /^\(cd '?(?<folder>(\.\/|\w)[\w@/-]*)'? && (?<command>.*)\)$/;
const IF_NPM_EXISTS = /^if command -v npm > \/dev\/null; then (.*); else echo '[^']*'; fi$/;

interface Manifest {
  scripts?: Record<string, string>;
  bin?: unknown;
  directories?: { bin?: string };
  workspaces?: unknown;
}

interface LockedPackage {
  resolved?: string;
  link?: boolean;
  os?: string[];
  hasInstallScript?: boolean;
  hasShrinkwrap?: boolean;
}

/**
 * Whether the script is nothing but `npm ci`, of packages from a registry, with no install script to run.
 * Ask again afterwards: only then does a package show a `binding.gyp`, which npm builds unasked.
 */
export function runsOnlyNpm(checkout: string, script: string, env: Record<string, string>): boolean {
  const lines = linesOf(script).filter((line) => line !== 'set -e');
  try {
    return (
      Object.entries(env).every(isHarmlessVariable) && lines.every((line) => isPlainInstall(checkout, line))
    );
  } catch {
    // npm says what is wrong with a file that is missing or malformed.
    return false;
  }
}

/** A hash of all that such an install depends on. Links count, since they decide where a path leads. */
export function npmInputsDigest(files: Files): string {
  return digestOf([...files].filter(([path, stats]) => READ_BY_NPM.test(path) || stats.isSymbolicLink()));
}

function isHarmlessVariable([name, value]: [string, string]): boolean {
  if (name === 'PATH') return value.split(':').every((folder) => READ_ONLY.test(normalize(folder)));
  const setting = /^npm_config_(.*)/i.exec(name)?.[1];
  return setting ? HARMLESS_SETTING.test(setting.toLowerCase().replaceAll('_', '-')) : !LOADS_CODE.test(name);
}

function isPlainInstall(checkout: string, line: string): boolean {
  const unwrapped = IF_NPM_EXISTS.exec(line)?.[1] ?? line;
  const { folder = '.', command = unwrapped } = { ...IN_FOLDER.exec(unwrapped)?.groups };
  const flags = INSTALL.exec(command)?.groups?.flags?.split(/ +--/).slice(1);
  if (!flags) return false;

  const root = resolve(checkout, folder);
  const settings = [...flags, ...settingsIn(root)];
  const skipsScripts = flags.filter((flag) => flag.startsWith('ignore-scripts')).join() === 'ignore-scripts';
  return (
    settings.every(isHarmlessSetting) &&
    !hasWorkspacesAbove(checkout, root) &&
    Object.entries(lockedPackages(root)).every(([path, locked]) => {
      const place = join(root, path);
      if (path === '') return !hasScripts(place) || skipsScripts;
      if (!/(^|\/)node_modules\//.test(path)) return isPlainWorkspace(place);
      return locked.link ?? (isFromRegistry(locked) && (skipsScripts || !isBuilt(place, locked)));
    })
  );
}

function isHarmlessSetting(setting: string): boolean {
  return HARMLESS_SETTING.test(setting.replace(/\s*=.*/, '')) && !setting.includes('RUNTREE_');
}

/** In that case npm installs the outer project instead of this one. */
function hasWorkspacesAbove(checkout: string, folder: string): boolean {
  if (folder === checkout) return false;
  const parent = dirname(folder);
  const isRoot = existsSync(join(parent, 'package.json')) && manifestOf(parent).workspaces !== undefined;
  return isRoot || hasWorkspacesAbove(checkout, parent);
}

/** npm looks for the files that a workspace offers as commands, and changes their modes. */
function isPlainWorkspace(folder: string): boolean {
  const { bin, directories } = manifestOf(folder);
  return !bin && !directories?.bin && !hasScripts(folder);
}

function hasScripts(folder: string): boolean {
  const names = Object.keys(manifestOf(folder).scripts ?? {});
  return names.some((name) => INSTALL_SCRIPT.test(name)) || existsSync(join(folder, 'binding.gyp'));
}

function isFromRegistry({ resolved = 'https:', hasShrinkwrap }: LockedPackage): boolean {
  return /^https?:/.test(resolved) && !hasShrinkwrap;
}

function isBuilt(folder: string, { hasInstallScript = false, os }: LockedPackage): boolean {
  // Many lockfiles have fsevents, whose script runs only on macOS.
  const isForAnotherSystem = os?.length && os.every((name) => name === 'darwin' || name === 'win32');
  return (hasInstallScript && !isForAnotherSystem) || existsSync(join(folder, 'binding.gyp'));
}

/** By their paths. It throws for a lockfile of npm 6, which does not tell of scripts. */
function lockedPackages(root: string): Record<string, LockedPackage> {
  const name = existsSync(join(root, 'npm-shrinkwrap.json')) ? 'npm-shrinkwrap.json' : 'package-lock.json';
  const { packages } = JSON.parse(read(root, name)) as { packages?: Record<string, LockedPackage> };
  if (!packages) throw new Error(`${name} lists no packages`);
  return { '': {}, ...packages };
}

function settingsIn(folder: string): string[] {
  return existsSync(join(folder, '.npmrc')) ? linesOf(read(folder, '.npmrc')) : [];
}

function manifestOf(folder: string): Manifest {
  return JSON.parse(read(folder, 'package.json')) as Manifest;
}

/** Refuses a link, since the digest covers where a link points and not the content there. */
function read(folder: string, name: string): string {
  const path = join(folder, name);
  if (!lstatSync(path).isFile()) throw new Error(`${path} is no plain file`);
  return readFileSync(path, 'utf8');
}

/** Those that are neither blank nor a comment. */
export function linesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'));
}

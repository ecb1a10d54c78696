// A setup in which only npm, pnpm or Yarn runs is the one kind whose inputs are known, so its result outlasts a change to the source.
import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, normalize, resolve } from 'node:path';
import { digestOf, type Files, listFiles } from './footprint';

/** npm's settings that name no file and no program, whether as a flag, a variable or a line of `.npmrc`. */
const HARMLESS_SETTING =
  /^((no-)?(audit|fund|package-lock|progress|update-notifier)|(@[^:]+:)?registry|\/\/.+:(_auth|_authToken|_password|username)|always-auth|engine-strict|ignore-scripts|include|omit|legacy-peer-deps|loglevel|quiet|silent|prefer-offline|save-exact|save-prefix)$/;
/** With one of these, bash or Node.js may run a file of the checkout. */
const LOADS_CODE = /^(HOME|BASH_ENV|NODE_OPTIONS|LD_\w+)$/;
/** The image's folders, and those of the toolchains. */
const READ_ONLY = /^\/(usr|bin|sbin|opt|runtree)(\/|$)/;
const READ_BY_NPM =
  /\/(package\.json|package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|\.npmrc|binding\.gyp|node_modules(\/.*)?)$/s;
const INSTALL_SCRIPT = /^((pre|post)?(install|prepare|dependencies)|prepublish|pnpm:devPreinstall)$/;
const BUILD_SCRIPT = /^(pre|post)?install$/;
const INSTALLED_MANIFEST = /\/node_modules\/(@[^/]+\/)?[^/.@][^/]*\/package\.json$/;

/** These can name hooks, plugins and other files of the checkout. */
const OTHER_SETTINGS = /^(\.pnpmfile\.\w+|pnpm-workspace\.yaml|\.yarnrc(\.yml)?)$/;
/** In a lockfile of pnpm or Yarn: a package that is patched or from no registry, or the format of a later Yarn. */
const NOT_FROM_REGISTRY =
  /(?<![\w-])(file|link|git(\+\w+)?|ssh):\S|@[./]|codeload\.|\.git#|type: (git|directory)|^patchedDependencies|^__metadata|^(?!.*https?:) +resolved /m;

// A line as people write it, and the three that `domain/sandbox/detected-setup.ts` wraps it in.
const INSTALL =
  /^(?<install>npm (ci|install)|(pnpm|yarn) install --frozen-lockfile)(?<flags>( +--[\w=-]+)*)$/;
const OPTIONAL = /^(.*) \|\| echo '[^']*'$/;
const IN_FOLDER = /^\(cd '?(?<folder>(\.\/|\w)[\w@/-]*)'? && (?<command>.*)\)$/;
const IF_INSTALLED = /^if command -v \w+ > \/dev\/null; then (.*); else echo '[^']*'; fi$/;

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
 * Whether the script is nothing but installs of packages from a registry, with no install script to run.
 * Ask again afterwards: only then does every package show its scripts, or a `binding.gyp`, which is built unasked.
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
  const attempt = IF_INSTALLED.exec(line)?.[1] ?? line;
  const unwrapped = OPTIONAL.exec(attempt)?.[1] ?? attempt;
  const { folder = '.', command = unwrapped } = { ...IN_FOLDER.exec(unwrapped)?.groups };
  const { install, flags: written = '' } = { ...INSTALL.exec(command)?.groups };
  if (!install) return false;

  const flags = written.split(/ +--/).slice(1);
  const root = resolve(checkout, folder);
  if (![...flags, ...settingsIn(root)].every(isHarmlessSetting) || hasWorkspacesAbove(checkout, root)) {
    return false;
  }
  if (!install.startsWith('npm')) {
    return isPlainProject(checkout, root, install.startsWith('pnpm') ? 'pnpm-lock.yaml' : 'yarn.lock');
  }
  const skipsScripts = flags.filter((flag) => flag.startsWith('ignore-scripts')).join() === 'ignore-scripts';
  const packages = install === 'npm ci' ? lockedPackages(root) : installedPackages(root);
  return Object.entries(packages).every(([path, locked]) => {
    const place = join(root, path);
    if (path === '') return !hasScripts(place) || skipsScripts;
    if (!/(^|\/)node_modules\//.test(path)) return isPlainWorkspace(place);
    return locked.link ?? (isFromRegistry(locked) && (skipsScripts || !isBuilt(place, locked)));
  });
}

/** For pnpm and Yarn 1, whose lockfiles do not tell of scripts. Their workspaces are not looked into. */
function isPlainProject(checkout: string, root: string, lockfile: string): boolean {
  const manifests = [...listFiles([join(root, 'node_modules')]).keys()].filter((path) =>
    INSTALLED_MANIFEST.test(path),
  );
  return (
    manifestOf(root).workspaces === undefined &&
    !hasScripts(root) &&
    !hasOtherSettings(checkout, root) &&
    !NOT_FROM_REGISTRY.test(read(root, lockfile)) &&
    !manifests.some((path) => hasScripts(dirname(path), BUILD_SCRIPT))
  );
}

function hasOtherSettings(checkout: string, folder: string): boolean {
  if (readdirSync(folder).some((name) => OTHER_SETTINGS.test(name))) return true;
  if (folder === checkout) return false;
  // Yarn also reads the .npmrc of each folder above.
  return !settingsIn(dirname(folder)).every(isHarmlessSetting) || hasOtherSettings(checkout, dirname(folder));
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

function hasScripts(folder: string, script = INSTALL_SCRIPT): boolean {
  const names = Object.keys(manifestOf(folder).scripts ?? {});
  return names.some((name) => script.test(name)) || existsSync(join(folder, 'binding.gyp'));
}

function isFromRegistry({ resolved = 'https:', hasShrinkwrap }: LockedPackage): boolean {
  return /^https?:/.test(resolved) && !hasShrinkwrap;
}

function isBuilt(folder: string, { hasInstallScript = false, os }: LockedPackage): boolean {
  // Many lockfiles have fsevents, whose script runs only on macOS.
  const isForAnotherSystem = os?.length && os.every((name) => name === 'darwin' || name === 'win32');
  return (hasInstallScript && !isForAnotherSystem) || existsSync(join(folder, 'binding.gyp'));
}

function lockedPackages(root: string): Record<string, LockedPackage> {
  const name = existsSync(join(root, 'npm-shrinkwrap.json')) ? 'npm-shrinkwrap.json' : 'package-lock.json';
  return packagesIn(root, name);
}

/** npm leaves a lockfile of what it has installed, even if it is told to write none for the project. */
function installedPackages(root: string): Record<string, LockedPackage> {
  return existsSync(join(root, 'node_modules'))
    ? packagesIn(root, 'node_modules/.package-lock.json')
    : { '': {} };
}

/** By their paths. It throws for a lockfile of npm 6, which does not tell of scripts. */
function packagesIn(root: string, name: string): Record<string, LockedPackage> {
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

// The Node.js projects of a repository. A workspace is part of the project at its root.
import picomatch from 'picomatch';
import { parse as parseYaml } from 'yaml';
import { isRecord, parseJson } from '../common/json';
import { KB } from '../common/text';
import { isLaterYarn, type PackageManager, pinnedManager } from './package-manager';
import type { RepoFiles } from './repo-files';
import { projectFolders } from './repo-folders';

export interface NodeProject {
  /** Empty, or ending in a slash. */
  folder: string;
  manager: PackageManager;
  isLaterYarn: boolean;
  /** The name of its manager's lockfile, if it has one. */
  lockfile?: string;
  hasDependencies: boolean;
  scripts: Record<string, string>;
  /** The folders of its workspaces, from the repository's root. */
  members: string[];
  /** It has no lockfile and lies within another project, whose tests may well not need it. */
  isIncidental: boolean;
}

type Manifest = Record<string, unknown>;

/** In the order in which they count, where there are several. */
const LOCKFILES: [string, PackageManager][] = [
  ['pnpm-lock.yaml', 'pnpm'],
  ['yarn.lock', 'yarn'],
  ['npm-shrinkwrap.json', 'npm'],
  ['package-lock.json', 'npm'],
];
const DEPENDENCIES = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];

/** Each costs a call of git. */
const MAX_MANIFESTS = 60;
const MAX_GLOBS = 200;
const MAX_WORKSPACE_FILE_BYTES = 256 * KB;

/** The outer ones come first. */
export async function nodeProjects(files: RepoFiles): Promise<NodeProject[]> {
  const found: { project: NodeProject; isWorkspace: (folder: string) => boolean }[] = [];
  for (const [folder, names] of projectFolders(files.paths)) {
    if (!names.has('package.json') && !names.has('pnpm-workspace.yaml')) continue;
    const outer = found.filter(({ project }) => folder.startsWith(project.folder));
    const root = outer.find(({ project, isWorkspace }) => isWorkspace(folder.slice(project.folder.length)));
    root?.project.members.push(folder);
    if (root) continue;
    if (found.length === MAX_MANIFESTS) break;

    // The package manager says what is wrong with a malformed manifest.
    const parsed = parseJson((await files.read(`${folder}package.json`)) ?? '');
    const manifest = isRecord(parsed) ? parsed : {};
    const tools = toolsOf(manifest, names);
    const workspaces =
      tools.manager === 'pnpm' ? await pnpmWorkspaces(files, folder) : stringsIn(manifest.workspaces);
    const project = {
      folder,
      ...tools,
      hasDependencies: workspaces.length > 0 || DEPENDENCIES.some((key) => entriesOf(manifest[key]).length),
      scripts: Object.fromEntries(entriesOf(manifest.scripts)),
      members: [],
      isIncidental: !tools.lockfile && outer.some((each) => needsInstall(each.project)),
    };
    found.push({ project, isWorkspace: workspaceMatcher(workspaces) });
  }
  return found.map(({ project }) => project);
}

export function needsInstall({ lockfile, hasDependencies }: NodeProject): boolean {
  return lockfile !== undefined || hasDependencies;
}

function toolsOf(
  manifest: Manifest,
  names: Set<string>,
): Pick<NodeProject, 'manager' | 'isLaterYarn' | 'lockfile'> {
  const pinned = pinnedManager(manifest);
  const lockfiles = LOCKFILES.filter(([name]) => names.has(name));
  const configured = names.has('pnpm-workspace.yaml') ? 'pnpm' : names.has('.yarnrc.yml') ? 'yarn' : 'npm';
  // Corepack pins whichever manager somebody happens to call, so npm's lockfile alone outranks a pin.
  const hasOnlyNpmFiles = configured === 'npm' && lockfiles[0]?.[1] === 'npm';
  const manager = hasOnlyNpmFiles ? 'npm' : (pinned?.name ?? lockfiles[0]?.[1] ?? configured);
  return {
    manager,
    isLaterYarn: manager === 'yarn' && (pinned ? isLaterYarn(pinned) : names.has('.yarnrc.yml')),
    lockfile: lockfiles.find(([, owner]) => owner === manager)?.[0],
  };
}

async function pnpmWorkspaces(files: RepoFiles, folder: string): Promise<string[]> {
  const text = await files.read(`${folder}pnpm-workspace.yaml`, MAX_WORKSPACE_FILE_BYTES);
  try {
    return stringsIn(parseYaml(text ?? '', { logLevel: 'error', uniqueKeys: false }));
  } catch {
    return [];
  }
}

/** Workspaces are a list, or a list under `packages`. */
function stringsIn(workspaces: unknown): string[] {
  const list = isRecord(workspaces) ? workspaces.packages : workspaces;
  return Array.isArray(list) ? list.filter((item) => typeof item === 'string') : [];
}

function entriesOf(value: unknown): [string, string][] {
  const entries = isRecord(value) ? Object.entries(value) : [];
  return entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string');
}

/** Takes a folder that ends in a slash. */
function workspaceMatcher(globs: string[]): (folder: string) => boolean {
  const matcherOf = (written: string[]): ((path: string) => boolean) => {
    const plain = written.map((glob) => glob.replace(/^!?(\.\/)?/, '').replace(/\/$/, ''));
    return picomatch(plain.filter(isCheap).slice(0, MAX_GLOBS), { dot: true, nonegate: true });
  };
  const includes = matcherOf(globs.filter((glob) => !glob.startsWith('!')));
  const excludes = matcherOf(globs.filter((glob) => glob.startsWith('!')));
  return (folder) => includes(folder.slice(0, -1)) && !excludes(folder.slice(0, -1));
}

/** A glob becomes a regular expression, and one with groups or many wildcards could keep the worker busy for hours. */
function isCheap(glob: string): boolean {
  const count = (pattern: RegExp, text = glob): number => text.match(pattern)?.length ?? 0;
  return (
    /^[^()]{1,200}$/.test(glob) &&
    count(/\*\*|\{/g) <= 2 &&
    glob.split('/').every((name) => count(/\*+/g, name) <= 2) &&
    count(/\*+/g) <= 4
  );
}

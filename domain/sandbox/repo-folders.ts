// The parts of a repository that are its own projects.

export interface RepoFile {
  /** Empty, or ending in a slash. */
  folder: string;
  name: string;
}

/** The names of the files in each folder, the outer folders first. */
export type Folders = Map<string, Set<string>>;

const VENDORED =
  /(^|\/)(node_modules|bower_components|\.yarn|\.pnpm-store|_?vendor(ed)?|third[-_]?party|\.?venv|\.tox|site-packages|Pods)\//i;

/** Projects in here illustrate or test the real ones, and are often broken on purpose. */
const ILLUSTRATIVE =
  /(^|\/)(_*fixtures?_*|testdata|_*tests?_*\/[^/]+|examples?|samples?|demos?|templates?|docs?)\//i;

export function isOwnProjectFolder(folder: string): boolean {
  return !VENDORED.test(folder) && !ILLUSTRATIVE.test(folder);
}

/** Those nearest the root come first. */
export function ownFiles(paths: string[]): RepoFile[] {
  return paths
    .filter((path) => !VENDORED.test(path))
    .map((path) => {
      const nameAt = path.lastIndexOf('/') + 1;
      return { folder: path.slice(0, nameAt), name: path.slice(nameAt), depth: path.split('/').length };
    })
    .sort((one, other) => one.depth - other.depth);
}

export function projectFolders(paths: string[]): Folders {
  const folders: Folders = new Map();
  for (const { folder, name } of ownFiles(paths)) {
    // A name that is not UTF-8 cannot be written in a script.
    if (!isOwnProjectFolder(folder) || (folder + name).includes('\uFFFD')) continue;
    folders.set(folder, (folders.get(folder) ?? new Set<string>()).add(name));
  }
  return folders;
}

// The Python packages of a repository that list their dependencies in their manifest alone.
import { parse as parseToml } from 'smol-toml';
import { isRecord } from '../common/json';
import type { RepoFiles } from './repo-files';
import type { Folders } from './repo-folders';

export interface PythonPackage {
  folder: string;
  manifest: string;
  /** The arguments of `pip install` for the package, with what its tests need. */
  requirements: string[];
}

const MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg'];
const FOR_TESTS = ['test', 'tests', 'testing', 'dev'];
const MAX_PACKAGES = 20;
const MAX_REQUIREMENTS = 50;

/** Only the outermost, since those within one are its workspaces or its data. */
export async function pythonPackages(files: RepoFiles, folders: Folders): Promise<PythonPackage[]> {
  const roots: string[] = [];
  const packages: PythonPackage[] = [];
  for (const [folder, names] of folders) {
    const manifests = MANIFESTS.filter((name) => names.has(name));
    if (manifests.length === 0 || roots.some((root) => folder.startsWith(root))) continue;
    if (roots.push(folder) > MAX_PACKAGES) break;
    for (const manifest of manifests) {
      const text = (await files.read(folder + manifest)) ?? '';
      const requirements = manifest === 'pyproject.toml' ? inPyproject(text) : inSetuptools(text);
      if (requirements.length === 0) continue;
      packages.push({ folder, manifest, requirements });
      break;
    }
  }
  return packages;
}

function inPyproject(text: string): string[] {
  const { project, 'dependency-groups': groups } = tablesOf(text);
  if (!isRecord(project)) return [];
  const extras = FOR_TESTS.filter((name) => listIn(project['optional-dependencies'], name).length > 0);
  const grouped = FOR_TESTS.flatMap((name) => listIn(groups, name)).slice(0, MAX_REQUIREMENTS);
  const needsAny = [...listIn(project, 'dependencies'), ...extras, ...grouped].length > 0;
  return needsAny ? [...editable(extras), ...grouped] : [];
}

/** A `setup.py` is a program, so its extras are only guessed. pip passes over one that does not exist. */
function inSetuptools(text: string): string[] {
  if (!/install_requires|extras_require/.test(text)) return [];
  const words = new Set(text.includes('extras_require') ? text.split(/\W+/) : []);
  return editable(FOR_TESTS.filter((name) => words.has(name)));
}

function editable(extras: string[]): string[] {
  return ['-e', extras.length > 0 ? `.[${extras.join()}]` : '.'];
}

function tablesOf(text: string): Record<string, unknown> {
  try {
    return parseToml(text);
  } catch {
    return {};
  }
}

/** Only what can be a requirement: no option, and nothing that would break a line of the script. */
function listIn(table: unknown, key: string): string[] {
  const list = isRecord(table) ? table[key] : undefined;
  return Array.isArray(list)
    ? list.filter((item): item is string => typeof item === 'string' && /^\w[ -~]{0,199}$/.test(item))
    : [];
}

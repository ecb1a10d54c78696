// What a repository is built with, judged by the names of its files.
import { type RepoFile, setupScript, setupSteps } from './detected-setup';
import { shorten } from '../common/text';

export type OwnImage = 'node' | 'full';

export interface ImageAndSetup {
  image: string;
  reason: string;
  /** A bash script, to run in the checkout. */
  setup: string | null;
  /** The package registries, each as `host` or `host:port`. */
  hosts: string[];
}

interface Marker {
  name: RegExp;
  folder?: RegExp;
  of: string;
  image: OwnImage;
  hosts: string[];
}

const PYPI = ['pypi.org', 'files.pythonhosted.org'];
const MAVEN_CENTRAL = ['repo.maven.apache.org', 'repo1.maven.org'];
const GRADLE_HOSTS = ['services.gradle.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'];

function markers(npmRegistry: string): Marker[] {
  return [
    { name: /^package\.json$/, of: 'Node.js', image: 'node', hosts: [new URL(npmRegistry).host] },
    { name: /^yarn\.lock$/, of: 'Node.js', image: 'node', hosts: ['registry.yarnpkg.com'] },
    { name: /^binding\.gyp$/, of: 'a native addon', image: 'full', hosts: [] },
    {
      name: /^(pyproject\.toml|setup\.py|setup\.cfg|Pipfile|(dev-|test-)?requirements([-_.].+)?\.txt)$/,
      of: 'Python',
      image: 'full',
      hosts: PYPI,
    },
    { name: /\.txt$/, folder: /(^|\/)requirements\/$/, of: 'Python', image: 'full', hosts: PYPI },
    { name: /^Cargo\.toml$/, of: 'Rust', image: 'full', hosts: ['index.crates.io', 'static.crates.io'] },
    {
      name: /\.(slnx?|csproj|fsproj|vbproj)$/,
      of: '.NET',
      image: 'full',
      hosts: ['api.nuget.org', 'globalcdn.nuget.org'],
    },
    { name: /^go\.(mod|work)$/, of: 'Go', image: 'full', hosts: ['proxy.golang.org', 'sum.golang.org'] },
    { name: /^pom\.xml$/, of: 'Java', image: 'full', hosts: MAVEN_CENTRAL },
    {
      name: /^(build|settings)\.gradle(\.kts)?$/,
      of: 'Java',
      image: 'full',
      hosts: [...MAVEN_CENTRAL, ...GRADLE_HOSTS],
    },
  ];
}

export function publicRegistryHosts(): string[] {
  return markers('https://registry.npmjs.org').flatMap(({ hosts }) => hosts);
}

const VENDORED =
  /(^|\/)(node_modules|bower_components|\.yarn|\.pnpm-store|_?vendor(ed)?|third[-_]?party|\.?venv|\.tox|site-packages|Pods)\//i;

const MAX_SHOWN_PATH = 200;

/** `setting` is the project's: null to detect, `node`, `full`, or any other image's name. `npmRegistry` is a URL. */
export function chooseImageAndSetup(
  setting: string | null,
  paths: string[],
  npmRegistry: string,
): ImageAndSetup {
  const files = ownFiles(paths);
  const mayLackPrograms = setting !== null && setting !== 'full';
  const setup = setupScript(setupSteps(files), { mayLackPrograms });
  const detected = { ...detectImage(files, npmRegistry), setup };
  return setting === null ? detected : { ...detected, image: setting, reason: 'the project names it' };
}

/** Those nearest the root come first. */
function ownFiles(paths: string[]): RepoFile[] {
  return paths
    .filter((path) => !VENDORED.test(path))
    .map((path) => {
      const nameAt = path.lastIndexOf('/') + 1;
      return { folder: path.slice(0, nameAt), name: path.slice(nameAt), depth: path.split('/').length };
    })
    .sort((one, other) => one.depth - other.depth);
}

function detectImage(files: RepoFile[], npmRegistry: string): Omit<ImageAndSetup, 'setup'> {
  const known = markers(npmRegistry);
  const found = files.flatMap(({ folder, name }) =>
    known
      .filter((marker) => marker.name.test(name) && (marker.folder?.test(folder) ?? true))
      .map((marker) => ({ ...marker, path: folder + name })),
  );
  const decisive = found.find(({ image }) => image === 'full') ?? found[0];
  return {
    image: decisive?.image ?? 'node',
    reason: decisive
      ? `found ${shorten(decisive.path, MAX_SHOWN_PATH)} (${decisive.of})`
      : 'found no stack marker',
    hosts: [...new Set(found.flatMap(({ hosts }) => hosts))],
  };
}

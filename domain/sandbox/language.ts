// What a repository is built with.
import { setupScript, setupSteps } from './detected-setup';
import { nodeProjects } from './node-projects';
import { pythonPackages } from './python-packages';
import type { RepoFiles } from './repo-files';
import { ownFiles, projectFolders, type RepoFile } from './repo-folders';
import { shorten } from '../common/text';

const OWN_IMAGES = ['core', 'node', 'full'] as const;
export type OwnImage = (typeof OWN_IMAGES)[number];

export function isOwnImage(name: string): name is OwnImage {
  return OWN_IMAGES.some((own) => own === name);
}

export interface ImageAndSetup {
  image: string;
  reason: string;
  /** A bash script, to run in the checkout. */
  setup: string | null;
  /** The files that the setup was detected from. */
  setupFrom: string[];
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

/** For a setup that a person wrote, which may install a tool of another language than the repository's. */
export function registriesUsedBy(script: string, npmRegistry: string): string[] {
  return [
    ...(/\b(npm|npx|pnpm|yarn|corepack) /.test(script) ? [new URL(npmRegistry).host] : []),
    ...(/\bpip[3x]? install\b/.test(script) ? PYPI : []),
  ];
}

const MAX_SHOWN_PATH = 200;

/** `setting` is the project's: null to detect, or an image's name. `npmRegistry` is a URL. */
export async function detectImageAndSetup(
  setting: string | null,
  files: RepoFiles,
  npmRegistry: string,
): Promise<ImageAndSetup> {
  const folders = projectFolders(files.paths);
  const steps = setupSteps(folders, await nodeProjects(files), await pythonPackages(files, folders));
  const detected = {
    ...detectImage(ownFiles(files.paths), npmRegistry),
    setup: setupScript(steps, { mayLackPrograms: setting !== null && setting !== 'full' }),
    setupFrom: steps.map(({ folder, from }) => folder + from),
  };
  return setting === null ? detected : { ...detected, image: setting, reason: 'the project names it' };
}

function detectImage(files: RepoFile[], npmRegistry: string): Omit<ImageAndSetup, 'setup' | 'setupFrom'> {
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

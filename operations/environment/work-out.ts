// The one place that works out what a sandbox gets: stored settings first, then the repository's file, then what is detected.
import { someOf } from '../../domain/common/text';
import {
  atFirstLine,
  CONFIG_PATH,
  CONFIG_PATHS,
  type ConfigFile,
  configIn,
  InvalidFile,
  MAX_CONFIG_BYTES,
  tooLargeFile,
} from '../../domain/environment/config';
import { type Consent, withoutConsent } from '../../domain/environment/consent';
import {
  type Environment,
  type Setting,
  type UsedEnvironment,
  valuesOf,
} from '../../domain/environment/environment';
import { detectVerify } from '../../domain/environment/verify';
import type { Project } from '../../domain/project/project';
import { secretsHandedTo } from '../../domain/run/derive-spec';
import type { SourceSpec } from '../../domain/run/spec';
import { detectBrowser } from '../../domain/sandbox/browser';
import type { Variables, Verify } from '../../domain/sandbox/environment';
import { detectImageAndSetup, isOwnImage, registriesUsedBy } from '../../domain/sandbox/language';
import type { RepoFiles } from '../../domain/sandbox/repo-files';
import { detectToolchains, withNamedToolchains } from '../../domain/sandbox/toolchains';
import type { Commit } from './commits';

const NAMED_FILES = 5;

/** For a caller that starts no sandbox. Each worker has a registry of its own, which decides only the hosts. */
export const ANY_REGISTRY = 'https://registry.invalid/';

export interface Sources {
  project: Project;
  /** The project's, or as a run has frozen them, with its node's and its profile's. */
  stored: Pick<SourceSpec, 'image' | 'setup' | 'services'> & { env?: Variables };
  file: ConfigFile | null;
  /** What is checked out. */
  commit: Commit;
  /** The URL of the worker's. */
  npmRegistry: string;
}

/** Throws an InvalidFile if the file has errors. */
export async function findConfigFile(commit: Commit | undefined): Promise<ConfigFile | null> {
  const file = await findConfigText(commit);
  configIn(file);
  return file;
}

export async function findConfigText(commit: Commit | undefined): Promise<ConfigFile | null> {
  const [path, twin] = CONFIG_PATHS.filter((each) => commit?.files.paths.includes(each));
  if (!commit || !path) return null;
  if (twin) throw new InvalidFile(twin, [atFirstLine(`stands beside ${path}. Keep one of the two.`)]);
  const source = await commit.files.read(path, MAX_CONFIG_BYTES);
  if (source === undefined) throw new InvalidFile(path, [tooLargeFile(MAX_CONFIG_BYTES)]);
  return { path, commit: commit.id, source };
}

/** `registries` are the hosts that a sandbox may reach without anybody's word. */
export async function workOutEnvironment(
  sources: Sources,
): Promise<{ environment: UsedEnvironment; registries: string[] }> {
  const { project, stored, file, commit, npmRegistry } = sources;
  const files = readingOnce(commit.files);
  const config = configIn(file);
  const fromProject = <Value>(value: Value): Setting<Value> => ({
    value,
    from: 'project',
    reason: 'the project names it',
  });
  const fromFile = <Value>(value: Value): Setting<Value> => ({
    value,
    from: 'file',
    reason: `${file?.path ?? CONFIG_PATH} names it`,
  });
  const named = <Value>(inProject: Value | null, inFile: Value | undefined): Setting<Value> | undefined =>
    inProject !== null ? fromProject(inProject) : inFile === undefined ? undefined : fromFile(inFile);
  const byName = <Value>(
    inProject: Record<string, Value> = {},
    inFile: Record<string, Value> = {},
  ): Record<string, Setting<Value>> =>
    Object.fromEntries([
      ...Object.entries(inFile).map(([name, value]) => [name, fromFile(value)] as const),
      ...Object.entries(inProject).map(([name, value]) => [name, fromProject(value)] as const),
    ]);

  const namedImage = named(stored.image, config.image);
  const namedSetup = named(stored.setup, config.setup);
  const [found, pinned, browser] = await Promise.all([
    detectImageAndSetup(namedImage?.value ?? null, files, npmRegistry),
    detectToolchains(files),
    detectBrowser(files),
  ]);
  const toolchains = withNamedToolchains(pinned, config.toolchains ?? {}, file?.path ?? CONFIG_PATH);
  const image = namedImage ?? { value: found.image, from: 'detected', reason: found.reason };
  const setup = namedSetup ?? detected(found.setup ?? '', found.setupFrom, 'found nothing to install');
  const verify = named(project.verify, config.verify) ?? (await detectedVerify(files, setup.value));

  const settings = {
    image,
    toolchains: isOwnImage(image.value)
      ? (named(null, config.toolchains && toolchains) ??
        detected(
          toolchains,
          toolchains.map(({ from }) => from),
          'found no pinned version',
        ))
      : detected([], [], 'the image has its own'),
    setup,
    verify,
    tests: named(null, config.tests) ?? detected([], [], 'the usual names'),
    browser: named(null, config.browser) ?? {
      value: Boolean(browser),
      from: 'detected',
      reason: browser ?? 'found no use of one',
    },
    hosts: [
      ...project.allowedHosts.map(fromProject),
      ...(config.hosts ?? []).filter((host) => !project.allowedHosts.includes(host)).map(fromFile),
    ],
    services: byName(stored.services, config.services),
    env: byName(stored.env, config.env),
  } satisfies Partial<Environment>;
  const needsConsent = withoutConsent(namedByFile(settings), project);
  return {
    environment: { commit: commit.id, file, ...settings, needsConsent },
    registries: [...new Set([...found.hosts, ...registriesUsedBy(namedSetup?.value ?? '', npmRegistry)])],
  };
}

/** Several detectors read the same manifests, and each read is a call of git. */
function readingOnce(files: RepoFiles): RepoFiles {
  const texts = new Map<string, Promise<string | undefined>>();
  return {
    paths: files.paths,
    read(path, maxBytes) {
      const key = `${maxBytes ?? ''}:${path}`;
      const text = texts.get(key) ?? files.read(path, maxBytes);
      texts.set(key, text);
      return text;
    },
  };
}

async function detectedVerify(files: RepoFiles, setup: string): Promise<Setting<Verify>> {
  const { commands, from } = await detectVerify(files, setup);
  return detected(commands, from, 'found no tests');
}

function detected<Value>(value: Value, paths: string[], otherwise: string): Setting<Value> {
  const files = [...new Set(paths)];
  const reason = files.length > 0 ? `found ${someOf(files.slice(0, NAMED_FILES), files.length)}` : otherwise;
  return { value, from: 'detected', reason };
}

/** Leaves out what a stored setting outranks. */
function namedByFile({
  image,
  hosts,
  services,
  env,
}: Pick<Environment, 'image' | 'hosts' | 'services' | 'env'>): Consent {
  const ofFile = <Value>(settings: Record<string, Setting<Value>>): Record<string, Value> =>
    valuesOf(Object.fromEntries(Object.entries(settings).filter(([, { from }]) => from === 'file')));
  const settings = { env: ofFile(env), services: ofFile(services), profile: null };
  return {
    secrets: secretsHandedTo(settings).map(({ secret }) => secret),
    hosts: hosts.filter(({ from }) => from === 'file').map(({ value }) => value),
    images: [
      ...(image.from === 'file' && !isOwnImage(image.value) ? [image.value] : []),
      ...Object.values(settings.services).map((service) => service.image),
    ],
  };
}

// The worker's registry stands in for the public one, wherever a repository names that. Any other registry is left alone.
import { join } from 'node:path';
import type { PackageManager } from '../../../domain/sandbox/package-manager';
import { AGENT_HOME, GATEWAY_URL } from '../../layout';
import { redirectLockfiles } from './lockfile-urls';
import { OWN_FILES } from './places';
import { readText } from './read-text';

const PUBLIC = /^https?:\/\/registry\.(npmjs\.(org|com)|yarnpkg\.com)\/?$/;
const NPMRC_LINE = /^[ \t]*registry\s*=\s*["']?([^"'\s]+)/m;
const SCOPE_LINE = /^[ \t]*(@[\w.-]+:registry)\s*=\s*["']?([^"'\s]+)/gm;
const LOCKFILE_HOOK = join(OWN_FILES, 'lockfile-urls.cjs');

/** A file that can name the registry, the line that does, and the variables that outrank it. */
const SETTINGS: Record<PackageManager, [file: string, line: RegExp, variables: string[]][]> = {
  npm: [['.npmrc', NPMRC_LINE, ['npm_config_registry']]],
  pnpm: [
    ['.npmrc', NPMRC_LINE, ['npm_config_registry', 'pnpm_config_registry']],
    ['pnpm-workspace.yaml', /^registry: *["']?([^"'\s]+)/m, ['npm_config_registry', 'pnpm_config_registry']],
  ],
  yarn: [
    ['.npmrc', NPMRC_LINE, ['npm_config_registry']],
    ['.yarnrc', /^"?registry"? +["']?([^"'\s]+)/m, ['YARN_REGISTRY']],
    ['.yarnrc.yml', /^npmRegistryServer: *["']?([^"'\s]+)/m, ['YARN_NPM_REGISTRY_SERVER']],
  ],
};

/** What shows that a lockfile has addresses to swap. npm swaps those of its own registry by itself. */
const NEEDS_HOOK: Record<PackageManager, [file: string, text: string]> = {
  npm: ['package-lock.json', '//registry.yarnpkg.com/'],
  pnpm: ['pnpm-lock.yaml', 'tarball: https://registry.'],
  yarn: ['yarn.lock', '  resolved "'],
};

/** Read it before the setup can change the file. It ends in a slash. */
export function workersRegistry(): string {
  const url = /^registry=(.+)$/m.exec(readText(AGENT_HOME, '.npmrc'))?.[1];
  if (!url) throw new Error('The worker named no registry');
  return url.replace(/\/?$/, '/');
}

export function settingsFiles(registry: string): Record<string, string> {
  const { protocol, hostname } = new URL(registry);
  // The later Yarns read neither `.npmrc` nor the proxy variables. JSON is YAML too.
  const yarn = {
    npmRegistryServer: registry.slice(0, -1),
    httpProxy: GATEWAY_URL,
    httpsProxy: GATEWAY_URL,
    enableTelemetry: false,
    ...(protocol === 'http:' && { unsafeHttpWhitelist: [hostname] }),
  };
  return {
    [join(AGENT_HOME, '.yarnrc.yml')]: Object.entries(yarn)
      .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
      .join(''),
    [LOCKFILE_HOOK]: `(${redirectLockfiles.toString()})(require('fs'), ${JSON.stringify(registry)});\n`,
  };
}

/** `folders` are those from the current one upwards. */
export function registryVariables(
  name: PackageManager,
  folders: string[],
  registry: string,
): Record<string, string> {
  const variables = SETTINGS[name].flatMap(([file, line, names]) => {
    const urls = [...folders, AGENT_HOME].flatMap((folder) => line.exec(readText(folder, file))?.[1] ?? []);
    const isReplaced = urls[0] !== undefined && PUBLIC.test(urls[0]) && !isSame(urls[0], registry);
    return isReplaced ? names.filter((each) => !isSetByCaller(each)) : [];
  });
  const env = Object.fromEntries([...variables, ...publicScopes(folders)].map((each) => [each, registry]));

  const options = process.env.CALLERS_NODE_OPTIONS ?? '';
  return needsHook(name, folders) && !options.includes(LOCKFILE_HOOK)
    ? { ...env, NODE_OPTIONS: `${options} --require ${LOCKFILE_HOOK}`.trim() }
    : env;
}

function isSame(url: string, registry: string): boolean {
  return url.replace(/\/?$/, '/') === registry;
}

function isSetByCaller(name: string): boolean {
  const value = process.env[name] ?? process.env[name.toUpperCase()];
  return value !== undefined && !PUBLIC.test(value);
}

/** Such as `@acme:registry=`, in the nearest file that has the scope. */
function publicScopes(folders: string[]): string[] {
  const lines = folders
    .toReversed()
    .flatMap((folder) => [...readText(folder, '.npmrc').matchAll(SCOPE_LINE)]);
  const scopes = new Map(lines.map(([, setting = '', url = '']) => [setting, url]));
  return [...scopes].filter(([, url]) => PUBLIC.test(url)).map(([setting]) => `npm_config_${setting}`);
}

function needsHook(name: PackageManager, folders: string[]): boolean {
  const [file, text] = NEEDS_HOOK[name];
  return folders.some((folder) => readText(folder, file).includes(text));
}

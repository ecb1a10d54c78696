// How each language writes a version, and which release stands in for one that cannot be had.
import semver from 'semver';
import { z } from 'zod';

export const Tool = z.enum(['node', 'python', 'rust', 'go', 'dotnet', 'java']);
export type Tool = z.infer<typeof Tool>;

export const TOOL_NAMES: Record<Tool, string> = {
  node: 'Node.js',
  python: 'Python',
  rust: 'Rust',
  go: 'Go',
  dotnet: '.NET',
  java: 'Java',
};

/** For Node.js 4, 6, 8 and so on. */
const LTS_NAMES = 'argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton'.split(' ');
const ANY_RECENT = /^(node|stable|latest|current|system|default|lts|lts\/(\*|latest))$/;

export function semverRange(text: string): string | null {
  return semver.validRange(text, { loose: true });
}

/** From the text of a file such as `.nvmrc`. */
export function rangeOf(version: string, tool: Tool): string | null {
  const text = version.toLowerCase().replace(/^(prefix|latest):/, '');
  if (ANY_RECENT.test(text)) return '*';
  switch (tool) {
    case 'node': {
      const index = LTS_NAMES.indexOf(text.replace(/^lts[/-]/, ''));
      return semverRange(index < 0 ? text : String(4 + 2 * index));
    }
    case 'java':
      return javaRange(text);
    case 'rust':
      return semverRange(text.replace(/-(x86_64|aarch64)-.*/, '').replace(/^stable$/, '*'));
    default:
      return semverRange(text.replace(/^(c?python[-@]?|go)(?=\d)/, ''));
  }
}

/** Any vendor's build stands for OpenJDK's: `temurin-17.0.2+8`, `openjdk64-11.0.2`, `1.8.0_292`. `17.0` is any 17. */
function javaRange(text: string): string | null {
  const numbers = /(?:^|-)(?:1\.(?=[5-8]))?(\d+)(?:\.0[._](\d+))?(?:_(\d+))?/.exec(text);
  if (!numbers) return null;
  const [, major = '', patch] = numbers;
  return semverRange(patch ? `${major}.0.${patch}` : major);
}

/** From `requires-python`, or from Poetry's constraint. npm's ranges have no `!=`, so those parts are left out. */
export function pythonRange(text: string): string | null {
  const parts = text.split(',').map((part) => part.trim());
  const ranges = parts
    .filter((part) => !part.startsWith('!='))
    .map((part) =>
      part
        .replace(/^===?/, '')
        .replace(/^~=\s*(\d+\.\d+)$/, '^$1')
        .replace(/^~=/, '~'),
    );
  return semverRange(ranges.join(' '));
}

/** By the `rollForward` of `global.json`. An SDK's hundreds, as in 8.0.204, are its feature band. */
export function dotnetRange(text: string, rollForward: unknown): string | null {
  const version = semver.parse(text);
  if (!version) return null;
  const { major, minor, patch } = version;
  const below = new Map([
    ['patch', `<${major}.${minor}.${patch - (patch % 100) + 100}`],
    ['feature', `<${major}.${minor + 1}`],
    ['minor', `<${major + 1}`],
    ['major', ''],
    ['disable', `<=${version.version}`],
  ]);
  const policy = typeof rollForward === 'string' ? rollForward.toLowerCase().replace('latest', '') : 'patch';
  return semverRange(`>=${version.version} ${below.get(policy) ?? ''}`);
}

export function fits(version: string, range: string | null): boolean {
  return range !== null && semver.satisfies(version, range);
}

/**
 * The versions in the order in which to try them: those that fit, newest first, and then the rest, nearest first.
 * Among equals the image's own comes first, since it need not be fetched.
 */
export function rankVersions(tool: Tool, range: string, versions: string[], images?: string): string[] {
  const wanted = semver.minVersion(range)?.version ?? '0.0.0';
  const all = [...new Set([...versions, images ?? ''])].filter((version) => semver.valid(version));
  const oldestFirst = semver.sort(all.filter((version) => !semver.prerelease(version)));

  const fitting = oldestFirst.filter((version) => fits(version, range)).reverse();
  const newer = oldestFirst.filter((version) => semver.gte(version, wanted));
  const older = oldestFirst.filter((version) => semver.lt(version, wanted)).reverse();
  const sameLine = [...newer, ...older].filter((version) => lineOf(tool, version) === lineOf(tool, wanted));
  // Odd versions of Node.js were never supported for long, and many packages refuse them.
  const lasting = fitting.filter((version) => tool !== 'node' || semver.major(version) % 2 === 0);
  const own = (list: string[]): string[] => list.filter((version) => version === images);
  return [...new Set([own(fitting), lasting, fitting, own(sameLine), sameLine, newer, older].flat())];
}

/** Within a line, releases only mend and add. */
function lineOf(tool: Tool, version: string): string {
  return version.split('.', tool === 'node' || tool === 'java' ? 1 : 2).join('.');
}

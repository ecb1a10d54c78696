// Which versions of its languages' tools a repository asks for.
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { isRecord, parseJson, parseJsonWithComments } from '../common/json';
import { KB, shorten, storable } from '../common/text';
import type { RepoFiles } from './repo-files';
import { dotnetRange, pythonRange, rangeOf, semverRange, Tool } from './tool-versions';

export const WantedToolchain = z
  .object({
    tool: Tool,
    version: z.string().describe('As the file has it'),
    range: z
      .string()
      .nullable()
      .describe('In the syntax of npm. Null if it names no release, as nightly does'),
    from: z.string().describe('The path of the file'),
  })
  .meta({ id: 'Toolchain' });
export type WantedToolchain = z.infer<typeof WantedToolchain>;

type Wish = Omit<WantedToolchain, 'from'>;

const MAX_FILE_BYTES = 256 * KB;
const MAX_VERSION_LENGTH = 100;
const MAX_FOLDERS = 10;
const NOT_THE_PROJECT =
  /^(\.|_?(examples?|samples?|demos?|docs?|website|templates?|fixtures?|tests?|testdata|vendor|third[-_]?party|node_modules)\/)/i;

/** What asdf and mise call the tools. */
const PLUGINS = new Map<string, Tool>([
  ...Tool.options.map((tool) => [tool, tool] as const),
  ['nodejs', 'node'],
  ['golang', 'go'],
  ['dotnet-core', 'dotnet'],
]);

/** A file that pins a version outranks a manifest, which only says what would do. */
const READERS: [name: string, read: (text: string) => Wish[]][] = [
  ['.nvmrc', (text) => wish('node', linesOf(text)[0])],
  ['.node-version', (text) => wish('node', linesOf(text)[0])],
  ['.python-version', (text) => wish('python', linesOf(text)[0]?.split(/\s/)[0])],
  ['.java-version', (text) => wish('java', linesOf(text)[0])],
  ['rust-toolchain', readRustToolchain],
  ['rust-toolchain.toml', readRustToolchain],
  ['global.json', readGlobalJson],
  ['mise.toml', readMise],
  ['.mise.toml', readMise],
  ['.tool-versions', readToolVersions],
  ['package.json', readPackageJson],
  ['pyproject.toml', readPyproject],
  ['go.mod', readGoMod],
];

/**
 * At most one for each tool. The root's files come first, and then those of its folders, as in `backend/go.mod`.
 * A file that cannot be read asks for nothing: its own tool will say what is wrong with it.
 */
export async function detectToolchains(files: RepoFiles): Promise<WantedToolchain[]> {
  const names = new Set(READERS.map(([name]) => name));
  const paths = new Set(files.paths.filter((path) => names.has(path.slice(path.indexOf('/') + 1))));
  const folders = new Set([...paths].map((path) => path.slice(0, path.indexOf('/') + 1)));
  const others = [...folders].filter((folder) => folder && !NOT_THE_PROJECT.test(folder));

  const wanted = new Map<Tool, WantedToolchain>();
  for (const folder of ['', ...others.slice(0, MAX_FOLDERS)]) {
    for (const [name, read] of READERS.filter(([each]) => paths.has(folder + each))) {
      const from = folder + name;
      for (const found of read((await files.read(from, MAX_FILE_BYTES)) ?? '')) {
        // A workspace's package does not speak for the whole.
        const isOverruled = folder && found.tool === 'node' && paths.has('package.json');
        // A name that is no release, such as a virtual environment's, gives way to one that is.
        const earlier = wanted.get(found.tool);
        const counts = !earlier || (earlier.range === null && found.range !== null);
        if (counts && !isOverruled) wanted.set(found.tool, { ...found, from });
      }
    }
  }
  return [...wanted.values()];
}

/** With the versions that a settings file names in place of those that were detected. */
export function withNamedToolchains(
  detected: WantedToolchain[],
  named: Partial<Record<Tool, string>>,
  from: string,
): WantedToolchain[] {
  const wishes = Tool.options.flatMap((tool) => wish(tool, named[tool]));
  return [...wishes.map((each) => ({ ...each, from })), ...detected.filter(({ tool }) => !named[tool])];
}

function wish(tool: Tool | undefined, value: unknown, toRange = rangeOf): Wish[] {
  const text = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  if (!tool || !text) return [];
  const version = shorten(storable(text), MAX_VERSION_LENGTH);
  return [{ tool, version, range: toRange(version, tool) }];
}

function linesOf(text: string): string[] {
  return text
    .split(/[\r\n]/)
    .map((line) => line.replace(/#.*/, '').trim())
    .filter(Boolean);
}

function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

function tomlOf(text: string): unknown {
  try {
    return parseToml(text);
  } catch {
    return undefined;
  }
}

function readRustToolchain(text: string): Wish[] {
  const isToml = text.includes('=') || text.includes('[');
  return wish('rust', isToml ? at(tomlOf(text), 'toolchain', 'channel') : linesOf(text)[0]);
}

function readGlobalJson(text: string): Wish[] {
  const sdk = at(parseJsonWithComments(text), 'sdk');
  return wish('dotnet', at(sdk, 'version'), (version) => dotnetRange(version, at(sdk, 'rollForward')));
}

function readMise(text: string): Wish[] {
  const tools = at(tomlOf(text), 'tools');
  return Object.entries(isRecord(tools) ? tools : {}).flatMap(([name, value]) => {
    const [first] = [value].flat();
    return wish(PLUGINS.get(name.replace(/^core:/, '')), at(first, 'version') ?? first);
  });
}

function readToolVersions(text: string): Wish[] {
  return linesOf(text).flatMap((line) => {
    const [name = '', version] = line.split(/\s+/);
    return wish(PLUGINS.get(name), version);
  });
}

function readPackageJson(text: string): Wish[] {
  const manifest = parseJson(text);
  const runtime = [at(manifest, 'devEngines', 'runtime')].flat().find((each) => at(each, 'name') === 'node');
  return [at(manifest, 'volta', 'node'), at(runtime, 'version'), at(manifest, 'engines', 'node')].flatMap(
    (version) => wish('node', version, semverRange),
  );
}

function readPyproject(text: string): Wish[] {
  const project = tomlOf(text);
  const poetrys = at(project, 'tool', 'poetry', 'dependencies', 'python');
  return wish('python', at(project, 'project', 'requires-python') ?? poetrys, pythonRange);
}

/** To Go, both lines name the oldest version that will do. */
function readGoMod(text: string): Wish[] {
  const version =
    /^[ \t]*toolchain[ \t]+go(\d+(?:\.\d+)*)/m.exec(text) ?? /^[ \t]*go[ \t]+(\d+(?:\.\d+)*)/m.exec(text);
  return wish('go', version?.[1], (oldest) => semverRange(`>=${oldest}`));
}

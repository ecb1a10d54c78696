// A toolchain at the version that a repository asks for, or at the nearest that can be had.
import { fits, rankVersions, type Tool, TOOL_NAMES } from '../../domain/sandbox/tool-versions';
import { TOOLCHAIN_PARTS } from '../../images/layout';
import { partKeys, type ReadyPart } from '../containers/parts';
import { CONDA_RECIPE, condaTool, condaVersions } from './conda';
import { ensureTool, type ToolContext, whyUnavailable } from './fetching';

/** A channel may list a release whose libraries it no longer has. */
const MAX_FETCHES = 3;

const PACKAGES: Record<Tool, [string, ...string[]]> = {
  node: ['nodejs'],
  python: ['python', 'pip'],
  rust: ['rust'],
  go: ['go-nocgo'],
  dotnet: ['dotnet-sdk'],
  java: ['openjdk'],
};

export interface Toolchain {
  /** Absent if the sandbox has none at all. */
  version?: string;
  /** Absent for the image's own. */
  part?: ReadyPart;
  /** Why one that would have fitted better could not be fetched. */
  obstacle?: string;
}

/** `images` is the version that the image has. One that fits and is on the engine is taken without asking the channel. */
export async function ensureToolchain(
  context: ToolContext,
  tool: Tool,
  range: string | null,
  images?: string,
): Promise<Toolchain> {
  if (range === null || (images && fits(images, range))) return { version: images };

  const keys = await partKeys(context, `toolchain/${tool}/`);
  const present = keys
    .filter((key) => key.endsWith(`/${CONDA_RECIPE}`))
    .map((key) => key.split('/')[2] ?? '');
  const offered = present.some((version) => fits(version, range))
    ? []
    : await condaVersions(context, PACKAGES[tool][0]).catch(whyUnavailable);
  let obstacle = typeof offered === 'string' ? offered : undefined;
  const known = typeof offered === 'string' ? present : [...present, ...offered];

  let fetches = 0;
  for (const version of rankVersions(tool, range, known, images)) {
    if (version === images) break;
    if (!present.includes(version) && ++fetches > MAX_FETCHES) continue;
    const part = await fetchToolchain(context, tool, version).catch(whyUnavailable);
    if (typeof part !== 'string') return { version, part, obstacle };
    obstacle ??= part;
  }
  return { version: images, obstacle };
}

/** The version is in the path, so that the setup's cached results of one version serve no other. */
async function fetchToolchain(context: ToolContext, tool: Tool, version: string): Promise<ReadyPart> {
  const [name, ...others] = PACKAGES[tool];
  const part = {
    key: `toolchain/${tool}/${version}/${CONDA_RECIPE}`,
    target: `${TOOLCHAIN_PARTS}/${tool}-${version}`,
    title: `${TOOL_NAMES[tool]} ${version}`,
  };
  return ensureTool(context, condaTool(context, part, [`${name}==${version}`, ...others]));
}

/** What its programs, and those that start them, find it by. */
export function toolchainVariables(tool: Tool, { target }: ReadyPart): Record<string, string> {
  const variables: Partial<Record<Tool, Record<string, string>>> = {
    go: { CGO_ENABLED: '1', CC: 'gcc', CXX: 'g++' },
    dotnet: { DOTNET_ROOT: `${target}/env/lib/dotnet` },
    java: { JAVA_HOME: `${target}/env/home` },
  };
  return variables[tool] ?? {};
}

// The tools that a run's sandbox gets beside its image.
import type { AgentName } from '../../domain/agent/agent';
import type { EventDraft } from '../../domain/run/event';
import { fits, TOOL_NAMES } from '../../domain/sandbox/tool-versions';
import type { WantedToolchain } from '../../domain/sandbox/toolchains';
import { AGENT_PART, RUNNER_PART } from '../../images/layout';
import { RECIPES } from '../containers/image';
import type { ReadyPart } from '../containers/parts';
import type { RunContext } from '../context';
import { progressOf } from '../progress';
import { BROWSER_PROGRAMS, BROWSER_VARIABLES, ensureBrowser, hasBrowser } from './browser';
import { type ToolContext, whyUnavailable } from './fetching';
import { readContents } from './image-contents';
import { completeImage, neededPrograms } from './own-image';
import { ensureToolchain, type Toolchain, toolchainVariables } from './toolchains';

/** Docker's, for an image that sets none. */
const USUAL_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

interface Needs {
  /** A tag that the engine has. */
  image: string;
  toolchains: WantedToolchain[];
  browser: boolean;
}

export interface Tools {
  parts: ReadyPart[];
  events: EventDraft[];
  /** A run's variables, with those by which the tools are found. */
  addTo(env: Record<string, string>): Record<string, string>;
}

/** One need, as far as it could be met. */
interface Supply {
  parts?: ReadyPart[];
  event?: EventDraft;
  env?: Record<string, string>;
  /** Folders that go before the image's PATH, and after it. */
  first?: string;
  last?: string[];
}

export async function supplyTools(step: RunContext, { image, toolchains, browser }: Needs): Promise<Tools> {
  const context = { ...step, progress: progressOf(step) };

  const isUsers = !Object.values(RECIPES).some(({ tag }) => tag === image);
  const { supplies, path } = isUsers
    ? await supplyUsersImage(context, { image, toolchains, browser }, step.run.spec.agent)
    : await supplyRuntreesImage(context, { image, toolchains, browser });
  const first = supplies.flatMap((supply) => supply.first ?? []);
  const last = supplies.flatMap((supply) => supply.last ?? []);
  return {
    // Two needs may be met by one part.
    parts: [
      ...new Map(supplies.flatMap(({ parts }) => parts ?? []).map((part) => [part.key, part])).values(),
    ],
    events: supplies.flatMap(({ event }) => event ?? []),
    addTo: (env) => ({
      ...Object.fromEntries(supplies.flatMap((supply) => Object.entries(supply.env ?? {}))),
      ...env,
      ...(first.length + last.length > 0 && {
        PATH: [...first, env.PATH ?? path ?? USUAL_PATH, ...last].join(':'),
      }),
    }),
  };
}

interface Supplies {
  supplies: Supply[];
  /** The image's own. */
  path?: string;
}

async function supplyRuntreesImage(
  context: ToolContext,
  { image, toolchains, browser }: Needs,
): Promise<Supplies> {
  if (toolchains.length === 0 && !browser) return { supplies: [] };
  const { env, found } = await readContents(
    context,
    image,
    toolchains.map(({ tool }) => tool),
  );
  const supplies: Supply[] = [];
  for (const wanted of toolchains) {
    const { tool, range } = wanted;
    const toolchain = await ensureToolchain(context, tool, range, found.get(tool));
    const { part } = toolchain;
    supplies.push({
      event: describeToolchain(wanted, toolchain),
      ...(part && {
        parts: [part],
        first: `${part.target}/env/commands`,
        env: toolchainVariables(tool, part),
      }),
    });
    if (tool === 'node' && fits(toolchain.version ?? '', '<15')) {
      supplies.push(await supplyOldPython(context));
    }
  }
  if (browser) supplies.push(await supplyBrowser(context));
  return { supplies, path: env.PATH };
}

/** It keeps its own toolchains, and its own browser. */
async function supplyUsersImage(
  context: ToolContext,
  { image, browser }: Needs,
  agent: AgentName,
): Promise<Supplies> {
  const contents = await readContents(context, image, [...neededPrograms(agent), ...BROWSER_PROGRAMS]);
  const parts = await completeImage(context, contents, agent);
  const last = parts.length > 0 ? [`${AGENT_PART}/commands`, `${RUNNER_PART}/env/commands`] : [];
  const supplies: Supply[] = [{ parts, last }];
  if (browser && !hasBrowser(contents)) supplies.push(await supplyBrowser(context));
  return { supplies, path: contents.env.PATH };
}

/** For the node-gyp of npm 6, which fails on Python 3.11 and later. */
async function supplyOldPython(context: ToolContext): Promise<Supply> {
  const { version = '', part } = await ensureToolchain(context, 'python', '3.9');
  if (!part || !fits(version, '<3.11')) return {};
  return { parts: [part], env: { NODE_GYP_FORCE_PYTHON: `${part.target}/env/bin/python` } };
}

async function supplyBrowser(context: ToolContext): Promise<Supply> {
  const part = await ensureBrowser(context).catch(whyUnavailable);
  if (typeof part === 'string') {
    return { event: misfit(`The sandbox has no browser. It could not be fetched: ${part}.`) };
  }
  return {
    parts: [part],
    event: { type: 'lifecycle', text: 'Using Chromium as the browser', data: { browser: true } },
    env: BROWSER_VARIABLES,
    last: [`${part.target}/commands`],
  };
}

function describeToolchain({ tool, version, range, from }: WantedToolchain, used: Toolchain): EventDraft {
  const name = TOOL_NAMES[tool];
  if (used.version && fits(used.version, range)) {
    const text = `Using ${name} ${used.version}: ${from} asks for ${version}`;
    return { type: 'lifecycle', text, data: { tool, version: used.version } };
  }
  const lacking = range === null ? 'names no release' : 'conda-forge does not have';
  const why = used.obstacle ? 'could not be fetched' : lacking;
  const instead = used.version ? `The run uses ${used.version} instead.` : `The sandbox has no ${name}.`;
  const cause = used.obstacle ? ` The cause: ${used.obstacle}.` : '';
  return misfit(`${from} asks for ${name} ${version}, which ${why}. ${instead}${cause}`);
}

/** A failure's message repeats these. */
function misfit(text: string): EventDraft {
  return { type: 'notice', text, data: { misfit: true } };
}

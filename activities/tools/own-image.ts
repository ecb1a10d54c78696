// What a user's own image may lack: a Node.js for the runner, and the agent.
import semver from 'semver';
import { AGENTS, type AgentName } from '../../domain/agent/agent';
import { RunFault } from '../../domain/run/failure';
import { AGENT_PART, RUNNER_PART } from '../../images/layout';
import { DEFAULT_IMAGE } from '../containers/image';
import type { ReadyPart } from '../containers/parts';
import { CONDA_RECIPE, condaTool } from './conda';
import { ensureTool, fillScript, type ToolContext, whyUnavailable } from './fetching';
import { type Contents, readContents } from './image-contents';

const SCRIPT = fillScript('agent.sh');
const OLDEST_NODE = '20.0.0';
const OLDEST_GLIBC = '2.28.0';

/** The runner starts these. A small image may have none of them. */
const RUNNER_PROGRAMS = ['tar', 'gzip', 'mkfifo'];

export function neededPrograms(agent: AgentName): string[] {
  return ['glibc', 'node', 'bash', ...RUNNER_PROGRAMS, ...(agent === 'command' ? [] : [agent])];
}

/** An image that has its own Node.js and agent keeps them, and needs nothing fetched. */
export async function completeImage(
  context: ToolContext,
  { found }: Contents,
  agent: AgentName,
): Promise<ReadyPart[]> {
  if (!found.has('bash')) throw new RunFault('image_unusable', 'The image has no bash');
  const getsAgent =
    agent !== 'command' &&
    !found.has(agent) &&
    (await readContents(context, DEFAULT_IMAGE, [agent])).found.has(agent);
  const canRun =
    isAtLeast(found.get('node'), OLDEST_NODE) && RUNNER_PROGRAMS.every((name) => found.has(name));
  if (canRun && !getsAgent) return [];

  const glibc = found.get('glibc');
  if (!isAtLeast(glibc, OLDEST_GLIBC)) {
    throw new RunFault('image_unusable', glibc ? `The image's glibc is ${glibc}` : 'The image has no glibc');
  }
  const ensuring = async (): Promise<ReadyPart[]> => [
    await ensureRunner(context),
    ...(getsAgent ? [await ensureAgent(context, agent)] : []),
  ];
  const parts = await ensuring().catch(whyUnavailable);
  if (typeof parts !== 'string') return parts;
  throw new RunFault(
    'image_missing',
    `What the image lacks could not be fetched: ${parts}`,
    'Check that the engine reaches conda-forge, or carry the part `runner` to it with `runtree parts`.',
  );
}

/** From conda-forge, whose builds bring every library but glibc. */
export async function ensureRunner(context: ToolContext): Promise<ReadyPart> {
  const part = { key: `runner/24/${CONDA_RECIPE}`, target: RUNNER_PART, title: "the runner's own Node.js" };
  return ensureTool(context, condaTool(context, part, ['ripgrep', 'nodejs=24', 'coreutils', 'tar', 'gzip']));
}

async function ensureAgent(context: ToolContext, agent: AgentName): Promise<ReadyPart> {
  return ensureTool(context, {
    key: `agent/${agent}/${DEFAULT_IMAGE}/${SCRIPT.version}`,
    target: AGENT_PART,
    title: `${AGENTS[agent].label} from the default image`,
    async fill(filler) {
      await filler.run({ command: SCRIPT.command(AGENT_PART, agent, `${RUNNER_PART}/env/bin/node`) });
    },
  });
}

function isAtLeast(version: string | undefined, oldest: string): boolean {
  return semver.gte(semver.coerce(version) ?? '0.0.0', oldest);
}

// Packages from conda-forge, fetched on the engine by micromamba.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { awakeTimeout } from '../../domain/common/awake-time';
import { GATEWAY_PORT } from '../../images/layout';
import { download } from '../containers/archive';
import { removeContainer } from '../containers/engine';
import { proxyVariables } from '../containers/image';
import { micromambaBase } from '../containers/image-supply';
import { type Command, createOneOff, runOneOff } from '../containers/one-off';
import type { Filler } from '../containers/part-filler';
import { ensurePart } from '../containers/parts';
import { fillScript, orUnavailable, type Tool, type ToolContext } from './fetching';

const SCRIPT = fillScript('conda.sh');
const MICROMAMBA = '/runtree/micromamba';
const VERSIONS_MEMORY_MS = 3_600_000;
/** Where a firewall drops the packets, a run waits this long before it takes another version. */
const LISTING_LIMIT_MS = 120_000;

export const CONDA_RECIPE = SCRIPT.version;

/** Its programs are in `env/commands`. */
export function condaTool(context: ToolContext, tool: Omit<Tool, 'fill'>, packages: string[]): Tool {
  return {
    ...tool,
    async fill(filler) {
      await filler.run(await condaCommand(context, tool.target, ...packages));
    },
  };
}

const listed = new Map<string, { until: number; versions: Promise<string[]> }>();

/** Runs that ask meanwhile share the answer, so it goes on if one of them is cancelled. */
export async function condaVersions(context: ToolContext, name: string): Promise<string[]> {
  const { engine, signal } = context;
  let known = listed.get(name);
  if (!known || known.until < Date.now()) {
    const key = `versions/${name}`;
    await context.progress(`Asking conda-forge for the versions of ${name}`);
    const command = await orUnavailable(key, () => condaCommand(context, '--versions', name), signal);
    const printed = orUnavailable(key, () => runOneOff(engine, command, awakeTimeout(LISTING_LIMIT_MS)));
    known = {
      until: Date.now() + VERSIONS_MEMORY_MS,
      versions: printed.then((text) => text.split('\n').filter(Boolean)),
    };
    listed.set(name, known);
    known.versions.catch(() => listed.delete(name));
  }
  signal.throwIfAborted();
  await Promise.race([known.versions, once(signal, 'abort')]);
  signal.throwIfAborted();
  return known.versions;
}

async function condaCommand(context: ToolContext, ...args: string[]): Promise<Command> {
  const fill = (filler: Filler): Promise<void> => copyMicromamba(context, filler);
  const micromamba = await ensurePart(
    context,
    { key: 'micromamba/2', target: MICROMAMBA, fill },
    context.signal,
  );
  return {
    command: SCRIPT.command(...args),
    env: { ...proxyVariables(), WORKERS_CONDARC: condaSettings(), PROXY_PORT: String(GATEWAY_PORT) },
    isOnline: true,
    reads: [micromamba],
  };
}

async function copyMicromamba(context: ToolContext, filler: Filler): Promise<void> {
  const image = await micromambaBase(context, context.progress, context.signal);
  const container = await createOneOff(context.engine, { image, command: ['/bin/micromamba'] });
  const content = await download(container, '/bin/micromamba', Infinity).finally(() =>
    removeContainer(container),
  );
  if (!Buffer.isBuffer(content)) throw new Error(`The image ${image} has no /bin/micromamba`);
  await filler.upload([{ path: `${MICROMAMBA}/micromamba`, content, mode: 0o755 }]);
}

/** They may name a mirror. */
function condaSettings(): string {
  const files = [process.env.CONDARC ?? '', join(homedir(), '.mambarc'), join(homedir(), '.condarc')];
  const file = files.find((path) => existsSync(path));
  return file ? readFileSync(file, 'utf8') : '';
}

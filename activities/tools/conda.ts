// Packages from conda-forge, fetched on the engine by micromamba.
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
import { ensurePart, FILL_LIMIT_SECONDS } from '../containers/parts';
import { fillScript, orUnavailable, type Tool, type ToolContext } from './fetching';

const SCRIPT = fillScript('conda.sh');
const MICROMAMBA = '/runtree/micromamba';
const VERSIONS_MEMORY_MS = 3_600_000;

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

const listed = new Map<string, { until: number; versions: string[] }>();

export async function condaVersions(context: ToolContext, name: string): Promise<string[]> {
  const known = listed.get(name);
  if (known && known.until > Date.now()) return known.versions;

  const signal = AbortSignal.any([context.signal, awakeTimeout(FILL_LIMIT_SECONDS * 1000)]);
  const printed = await orUnavailable(`versions/${name}`, async () =>
    runOneOff(context.engine, await condaCommand(context, '--versions', name), signal),
  );
  const versions = printed.split('\n').filter(Boolean);
  listed.set(name, { until: Date.now() + VERSIONS_MEMORY_MS, versions });
  return versions;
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
  const image = await micromambaBase(context, () => undefined);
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

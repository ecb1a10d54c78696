import { randomBytes } from 'node:crypto';
import type Docker from 'dockerode';
import { type Entry, upload } from './archive';
import { createContainer } from './create';
import { type Engine, labels, removeContainer, traitsOf } from './engine';
import { hardened, volume } from './hardening';
import { DEFAULT_IMAGE, requireImage } from './image';
import { readDiagnostics, readLog } from './log';

const LIMITS = { memoryMb: 4096, cpus: 4, pids: 1024, outputMb: 16 };

interface Mounted {
  volume: string;
  target: string;
}

export interface Command {
  /** Runtree's own, never a repository's: it runs as root, though without capabilities. */
  command: string[];
  env?: Record<string, string>;
  /** Gives it the network that the build of an image has. */
  isOnline?: boolean;
  /** Other parts, which it can read. */
  reads?: Mounted[];
}

/** The command ran and failed. The message is the end of what it wrote to stderr. */
export class CommandFailed extends Error {}

/** Writes to one volume, which its containers mount where the sandboxes will. */
export class Filler implements AsyncDisposable {
  private constructor(
    private readonly engine: Engine,
    private readonly part: Mounted,
    private readonly signal: AbortSignal,
    /** Takes the uploads, and is started only to flush. */
    readonly container: Docker.Container,
  ) {}

  static async open(engine: Engine, part: Mounted, signal: AbortSignal): Promise<Filler> {
    await requireImage(engine.docker, DEFAULT_IMAGE);
    // One call for the whole disk is quicker for many files, but waits for everybody's writes.
    const flush = `if [ "$(find "$0" | head -n 100 | wc -l)" -lt 100 ]; then find "$0" ! -type l -exec sync {} +; else sync -f "$0"; fi`;
    const container = await create(engine, part, { command: ['sh', '-c', flush, part.target] });
    return new Filler(engine, part, signal, container);
  }

  /** Each path is absolute, and lies below the part's target. */
  async upload(entries: Entry[]): Promise<void> {
    this.signal.throwIfAborted();
    await upload(this.container, this.part.target, entries);
  }

  /** Runs a command in the default image, and returns its stdout. */
  async run(command: Command): Promise<string> {
    const container = await create(this.engine, this.part, command);
    return this.#outputOf(container).finally(() => removeContainer(container));
  }

  /** Without this, a power cut could leave a part that counts as whole with empty files. */
  async flush(): Promise<void> {
    await this.#outputOf(this.container);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await removeContainer(this.container);
  }

  async #outputOf(container: Docker.Container): Promise<string> {
    this.signal.throwIfAborted();
    await container.start();
    let output = '';
    for await (const { lines } of readLog(container, this.signal)) {
      output += lines.map(({ bytes }) => `${bytes.toString()}\n`).join('');
    }
    const { StatusCode } = (await container.wait({ abortSignal: this.signal })) as { StatusCode: number };
    if (StatusCode === 0) return output;
    throw new CommandFailed((await readDiagnostics(container)) || `It exited with code ${StatusCode}`);
  }
}

async function create(
  engine: Engine,
  part: Mounted,
  { command, env = {}, isOnline, reads = [] }: Command,
): Promise<Docker.Container> {
  const name = `${part.volume}-${randomBytes(4).toString('hex')}`;
  const plan = hardened({
    name,
    image: DEFAULT_IMAGE,
    command,
    labels: labels(engine),
    limits: LIMITS,
    mounts: [
      volume(part.volume, part.target, 'write', labels(engine)),
      ...reads.map((other) => volume(other.volume, other.target, 'read', labels(engine))),
    ],
  });
  const online = (await traitsOf(engine.docker)).remapsUsers ? 'bridge' : 'host';
  await createContainer(engine.docker, {
    ...plan,
    // So that the files are not the agent's.
    User: '0:0',
    Env: Object.entries({ HOME: '/tmp', LANG: 'C.UTF-8', ...env }).map((entry) => entry.join('=')),
    HostConfig: { ...plan.HostConfig, NetworkMode: isOnline ? online : 'none' },
  });
  return engine.docker.getContainer(name);
}

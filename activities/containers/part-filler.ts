import type Docker from 'dockerode';
import { type Entry, upload } from './archive';
import { type Engine, removeContainer } from './engine';
import { CORE_IMAGE, requireImage } from './image';
import { type Command, createOneOff, type Mounted, outputOf, runOneOff } from './one-off';

/** One call for the whole disk is quicker for many files, but waits for everybody's writes. */
const FLUSH = `if [ "$(find "$0" | head -n 100 | wc -l)" -lt 100 ]; then find "$0" ! -type l -exec sync {} +; else sync -f "$0"; fi`;

/** Writes to one volume, which its containers mount where the sandboxes will. */
export class Filler implements AsyncDisposable {
  private constructor(
    private readonly engine: Engine,
    private readonly part: Mounted,
    private readonly signal: AbortSignal,
    /** Takes the uploads, and is started only to flush. */
    private readonly container: Docker.Container,
  ) {}

  static async open(engine: Engine, part: Mounted, signal: AbortSignal): Promise<Filler> {
    await requireImage(engine.docker, CORE_IMAGE);
    const command = ['sh', '-c', FLUSH, part.target];
    const container = await createOneOff(engine, { command, image: CORE_IMAGE, writes: part });
    return new Filler(engine, part, signal, container);
  }

  /** Each path is absolute, and lies below the part's target. */
  async upload(entries: Entry[]): Promise<void> {
    this.signal.throwIfAborted();
    await upload(this.container, this.part.target, entries);
  }

  /** A tar archive, which may be compressed. */
  async unpack(archive: NodeJS.ReadableStream): Promise<void> {
    await this.container.putArchive(archive, { path: this.part.target });
  }

  /** Returns the command's stdout. */
  async run(command: Omit<Command, 'writes'>): Promise<string> {
    return runOneOff(this.engine, { ...command, writes: this.part }, this.signal);
  }

  /** Without this, a power cut could leave a part that counts as whole with empty files. */
  async flush(): Promise<void> {
    await outputOf(this.container, this.signal);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await removeContainer(this.container);
  }
}

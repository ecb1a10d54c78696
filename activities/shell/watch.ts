import { Duplex } from 'node:stream';
import { AwakeTimer } from '../../domain/common/awake-time';
import type { SandboxRun } from '../../domain/run/stored';
import { SILENCE_MS, WINDOW_BYTES } from '../../domain/shell/protocol';
import { channelsOf } from '../../operations/shells/attach';
import { CONNECTION_CLOSED, endShell } from '../../operations/shells/end';
import { claimTerminal } from '../../store/shells';
import { sandboxOf, type WorkerContext } from '../context';
import { TerminalServer } from './terminal-server';

const MAX_UNREAD_BYTES = 8 * WINDOW_BYTES.input;

const watched = new Set<string>();

/**
 * Serves a shell's terminal once the CLI asks for it, and ends the shell when the CLI is gone or idle.
 * It outlasts the step that calls it, so that the terminal survives when Temporal tries that step again.
 */
export async function watchShell(context: WorkerContext, run: SandboxRun): Promise<void> {
  if (watched.has(run.id)) return;
  watched.add(run.id);
  await new ShellWatch(context, run).listen().catch((error: unknown) => {
    watched.delete(run.id);
    throw error;
  });
}

class ShellWatch {
  readonly #link: Duplex;
  #silence?: AwakeTimer;
  #idle?: AwakeTimer;
  #isAsked = false;

  constructor(
    private readonly context: WorkerContext,
    private readonly run: SandboxRun,
  ) {
    const { output } = channelsOf(run.id);
    this.#link = new Duplex({
      read: () => undefined,
      writev: (chunks, done) => {
        const bytes = Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer));
        context.relay.send(output, bytes).then(() => done(), done);
      },
    }).on('error', (err) => context.log.warn({ runId: run.id, err }, "A shell's terminal failed"));
  }

  async listen(): Promise<void> {
    const close = (): void => void this.#link.destroy();
    const stopListening = await this.context.relay.listen(channelsOf(this.run.id).input, {
      data: (bytes) => this.#receive(bytes),
      lost: close,
    });
    this.#silence = new AwakeTimer(SILENCE_MS, close);
    this.#link.once('close', () => {
      stopListening();
      this.#silence?.clear();
      this.#idle?.clear();
      watched.delete(this.run.id);
      this.#end(CONNECTION_CLOSED);
    });
  }

  /** The API sends an empty piece every few seconds while the CLI is attached. */
  #receive(bytes: Buffer): void {
    this.#silence?.refresh();
    if (bytes.length === 0) return;
    if (!this.#isAsked) this.#serve().catch((error: unknown) => this.#link.destroy(error as Error));
    this.#isAsked = true;
    if (this.#link.readableLength > MAX_UNREAD_BYTES) this.#link.destroy();
    else this.#link.push(bytes);
  }

  /** Several workers may listen, and only one may answer. */
  async #serve(): Promise<void> {
    const { context, run } = this;
    if (!(await claimTerminal(context.db, run.id))) return void this.#link.resume();
    const { idleSeconds } = run.spec.limits;
    const idle = new AwakeTimer(idleSeconds * 1000, () =>
      this.#end(`The shell is ended, since it was idle for ${idleSeconds} s`),
    );
    this.#idle = idle;
    new TerminalServer(sandboxOf(context, run).container, () => idle.refresh()).serve(this.#link);
  }

  #end(reason: string): void {
    endShell(this.context, this.run.id, reason).catch((err: unknown) => {
      this.context.log.warn({ runId: this.run.id, err }, 'A shell will be ended later');
      new AwakeTimer(SILENCE_MS, () => this.#end(reason));
    });
  }
}

import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import type { Errand } from '../../domain/network/gateway';
import { RUNTIME } from '../../images/layout';
import { LineSplitter } from '../../images/lines';
import { unwrap } from './log';

/** Past this it is held to be frozen. */
const PATIENCE_MS = 5000;

/**
 * The worker's line to a process in the gateway's container, which is started when there is none. Docker's own way
 * to a file, an archive, starts a program each time, and each running agent's journal is read every second.
 */
export class Clerk {
  #line?: Promise<Line>;

  constructor(private readonly container: Docker.Container) {}

  async ask(errand: Errand): Promise<string> {
    const line = (this.#line ??= this.#open());
    try {
      return await (await line).ask(errand);
    } catch (error) {
      if (this.#line === line) this.#line = undefined;
      throw error;
    }
  }

  async #open(): Promise<Line> {
    const abortSignal = AbortSignal.timeout(PATIENCE_MS);
    const exec = await this.container.exec({
      abortSignal,
      Cmd: ['node', `${RUNTIME}/clerk.js`],
      AttachStdin: true,
      AttachStdout: true,
    });
    return new Line(await exec.start({ hijack: true, stdin: true }));
  }
}

class Line {
  readonly #answers: AsyncGenerator<string>;

  constructor(private readonly socket: Duplex) {
    // The next answer tells of it.
    this.#answers = answersOn(socket.on('error', () => undefined));
  }

  /** Answers come in the order of the errands, and a generator serves its callers in turn. */
  async ask(errand: Errand): Promise<string> {
    this.socket.write(`${JSON.stringify(errand)}\n`);
    const timer = setTimeout(() => this.socket.destroy(), PATIENCE_MS);
    const answer = await this.#answers.next().finally(() => clearTimeout(timer));
    if (answer.done) throw new Error("The gateway's clerk has gone");
    return answer.value;
  }
}

async function* answersOn(socket: Duplex): AsyncGenerator<string> {
  const splitter = new LineSplitter(Infinity);
  for await (const payloads of unwrap(socket)) {
    for (const { bytes } of splitter.push(Buffer.concat(payloads))) {
      yield JSON.parse(bytes.toString()) as string;
    }
  }
}

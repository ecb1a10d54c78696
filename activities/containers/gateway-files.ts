import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import type { FileRequest } from '../../domain/network/gateway';
import { RUNTIME } from '../../images/layout';
import { LineSplitter } from '../../images/lines';
import { unwrap } from './log';

/** A process that takes longer to answer is taken to be frozen. */
const TIMEOUT_MS = 5000;

/**
 * Reaches the gateway's files through one long-lived process in its container. Docker's archive API would start a
 * program for each file, and each running agent's journal is read every second.
 */
export class GatewayFiles {
  #connection?: Promise<Connection>;

  constructor(private readonly container: Docker.Container) {}

  async ask(request: FileRequest): Promise<string> {
    const connection = (this.#connection ??= this.#open());
    try {
      return await (await connection).ask(request);
    } catch (error) {
      if (this.#connection === connection) this.#connection = undefined;
      throw error;
    }
  }

  async #open(): Promise<Connection> {
    const abortSignal = AbortSignal.timeout(TIMEOUT_MS);
    const exec = await this.container.exec({
      abortSignal,
      Cmd: ['node', `${RUNTIME}/file-access.js`],
      AttachStdin: true,
      AttachStdout: true,
    });
    return new Connection(await exec.start({ hijack: true, stdin: true }));
  }
}

class Connection {
  readonly #answers: AsyncGenerator<string>;

  constructor(private readonly socket: Duplex) {
    // A socket's error also fails the next `ask`, which reports it.
    this.#answers = answersOn(socket.on('error', () => undefined));
  }

  /** Answers come in the order of the requests, and a generator serves its callers in turn. */
  async ask(request: FileRequest): Promise<string> {
    this.socket.write(`${JSON.stringify(request)}\n`);
    const timer = setTimeout(() => this.socket.destroy(), TIMEOUT_MS);
    const answer = await this.#answers.next().finally(() => clearTimeout(timer));
    if (answer.done) throw new Error("The process that reads and writes the gateway's files has ended");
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

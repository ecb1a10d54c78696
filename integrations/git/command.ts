import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { isOutOfSpace, workerDiskFull } from '../../domain/sandbox/disk';

export interface GitOptions {
  /** A bare repository. Git never runs in a folder that an agent could write. */
  repo?: string;
  input?: string | Iterable<Buffer> | AsyncIterable<Buffer>;
  env?: Record<string, string>;
  signal?: AbortSignal;
}

export class GitError extends Error {
  /** What git printed before it failed, unless that was streamed. */
  stdout = Buffer.alloc(0);

  constructor(
    message: string,
    /** Whether git only answered no: with the exit code 1, and no complaint. */
    readonly isAnswer: boolean,
  ) {
    super(message);
  }
}

/** How the machine reaches the network. Its git configuration and credentials stay out. */
const INHERITED = /^(PATH|TMPDIR|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR)|(https?|no|all)_proxy)$/i;

const SAID_BY_REMOTE = /^(remote:|error: remote | ! \[remote ).*/gm;

const ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
  LC_ALL: 'C',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_TERMINAL_PROMPT: '0',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_ALLOW_PROTOCOL: 'none',
};

/** Git starts when its output is first read, runs no faster than the reader, and is ended if the reader stops. */
export async function* gitStream(args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
  const { repo, input = [], env, signal } = options;
  signal?.throwIfAborted();
  const child = spawn('git', args, {
    cwd: '/',
    env: { ...ENVIRONMENT, ...(repo && { GIT_DIR: repo }), ...env },
    // Its own process group, so that ending it also ends its ssh or HTTP helper.
    detached: true,
  });
  const end = (): void => {
    if (child.pid && child.exitCode === null && child.signalCode === null) {
      process.kill(-child.pid, 'SIGTERM');
    }
  };
  signal?.addEventListener('abort', end);
  // Git closes its input when it fails, and its exit code tells of that.
  child.stdin.on('error', () => undefined);
  const source = Readable.from(input).on('error', end);
  source.pipe(child.stdin);
  const ended = Promise.all([text(child.stderr), once(child, 'close')]);
  // It is awaited only after the output, and not at all if the reader stops.
  ended.catch(() => undefined);

  try {
    yield* child.stdout;
    const [stderr] = await ended;
    signal?.throwIfAborted();
    if (source.errored) throw source.errored;
    if (child.exitCode === 0) return;
    if (isOutOfSpace(stderr.replace(SAID_BY_REMOTE, ''))) throw workerDiskFull();
    const isAnswer = child.exitCode === 1 && !/^(error|fatal):/m.test(stderr);
    throw new GitError(stderr.trim() || `git ${args[0] ?? ''} failed`, isAnswer);
  } finally {
    signal?.removeEventListener('abort', end);
    source.destroy();
    end();
  }
}

export async function git(args: string[], options?: GitOptions): Promise<string> {
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of gitStream(args, options)) chunks.push(chunk);
  } catch (error) {
    if (error instanceof GitError) error.stdout = Buffer.concat(chunks);
    throw error;
  }
  return Buffer.concat(chunks).toString().trimEnd();
}

/** For commands that answer a question with their exit code. Undefined for a no; a failure of git is thrown. */
export async function gitAnswer(args: string[], options?: GitOptions): Promise<string | undefined> {
  try {
    return await git(args, options);
  } catch (error) {
    if (error instanceof GitError && error.isAnswer) return undefined;
    throw error;
  }
}

export async function gitAgrees(args: string[], options?: GitOptions): Promise<boolean> {
  return (await gitAnswer(args, options)) !== undefined;
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isOutOfSpace, workerDiskFull } from '../../domain/sandbox/disk';

export interface GitOptions {
  /** A bare repository. Git never runs in a folder that an agent could write. */
  repo?: string;
  input?: string | Buffer;
  env?: Record<string, string>;
  maxBytes?: number;
  /** Takes the output as it comes, in place of the result. Git waits for each call. */
  onOutput?: (chunk: Buffer) => Promise<void>;
  signal?: AbortSignal;
}

export class GitError extends Error {
  constructor(
    message: string,
    readonly stdout: Buffer,
    /** Whether it only answered no or nothing: with the exit code 1, and no complaint. */
    readonly isAnswer = false,
  ) {
    super(message);
  }
}

export class GitOutputTooLarge extends Error {}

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

export async function gitBytes(args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { repo, input, env, maxBytes = Infinity, onOutput, signal } = options;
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
  child.stdin.on('error', () => undefined).end(input);

  try {
    const [stdout, stderr] = await Promise.all([
      onOutput ? passOn(child.stdout, onOutput) : upTo(maxBytes, child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    signal?.throwIfAborted();
    if (child.exitCode === 0) return stdout;
    if (isOutOfSpace(stderr.replace(SAID_BY_REMOTE, ''))) throw workerDiskFull();
    const isAnswer = child.exitCode === 1 && !/^(error|fatal):/m.test(stderr);
    throw new GitError(stderr.trim() || `git ${args[0] ?? ''} failed`, stdout, isAnswer);
  } finally {
    signal?.removeEventListener('abort', end);
    end();
  }
}

export async function git(args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(args, options)).toString().trimEnd();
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

async function passOn(
  stream: AsyncIterable<Buffer>,
  take: (chunk: Buffer) => Promise<void>,
): Promise<Buffer> {
  for await (const chunk of stream) await take(chunk);
  return Buffer.alloc(0);
}

async function upTo(maxBytes: number, stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > maxBytes) throw new GitOutputTooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

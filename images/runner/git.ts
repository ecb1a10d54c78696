import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import type { FeedGit } from '../../domain/sandbox/lfs';

const MAX_NAMED_FILES = 10;

export interface Git {
  (...args: string[]): Promise<string>;
  /** For commands that print or read paths, each ended by NUL. A character stands for one byte, since a name may not be UTF-8. */
  list(args: string[], input?: string[]): Promise<string[]>;
  /** For commands that read lines. */
  feed: FeedGit;
  /** Undefined where the command answers no, with the exit code 1. */
  ask: (...args: string[]) => Promise<string | undefined>;
  /** Git is stopped if the reader stops. */
  stream(args: string[], input?: string): AsyncGenerator<Buffer>;
}

/** Runs git without the settings in the agent's home. */
export function gitIn(cwd: string, env: Record<string, string> = {}): Git {
  const options = { cwd, env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', ...env } };
  const run = async (args: string[], input?: Buffer): Promise<Buffer> => {
    const running = promisify(execFile)('git', args, { ...options, encoding: 'buffer', maxBuffer: Infinity });
    // Git closes its input when it fails, which its exit code reports.
    running.child.stdin?.on('error', () => undefined).end(input);
    return (await running).stdout;
  };
  const git = async (...args: string[]): Promise<string> => (await run(args)).toString().replace(/\n$/, '');

  return Object.assign(git, {
    async list(args: string[], input: string[] = []) {
      const output = await run(args, Buffer.from(input.map((item) => `${item}\0`).join(''), 'latin1'));
      return output.toString('latin1').split('\0').filter(Boolean);
    },

    feed: async (args: string[], input = '') => (await run(args, Buffer.from(input))).toString().trimEnd(),

    ask: (...args: string[]) =>
      git(...args).catch((error: unknown) => {
        if ((error as { code?: unknown }).code !== 1) throw error;
        return undefined;
      }),

    async *stream(args: string[], input?: string) {
      const child = spawn('git', args, options);
      child.stdin.on('error', () => undefined).end(input);
      const ended = Promise.all([text(child.stderr), once(child, 'close')]);
      try {
        yield* child.stdout as AsyncIterable<Buffer>;
        const [stderr] = await ended;
        if (child.exitCode !== 0) throw new Error(`git ${args[0] ?? ''} failed: ${stderr}`);
      } finally {
        child.kill();
      }
    },
  });
}

/** A failure of git may be passed over with a notice, but not one that a full disk caused: the work would be cut short. */
export function throwIfDiskFull(error: unknown): void {
  if (/no space left on device/i.test(String(error))) throw error;
}

/** For a notice. */
export function nameFirstFew(paths: string[]): string {
  return paths.slice(0, MAX_NAMED_FILES).join(', ') + (paths.length > MAX_NAMED_FILES ? ', …' : '');
}

/** Where a path from `list` lies in a folder. */
export function onDisk(folder: string, path: string): Buffer {
  return Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(path, 'latin1')]);
}

/** A path from `list`, as text. */
export function readable(path: string): string {
  return Buffer.from(path, 'latin1').toString();
}

/** A line of `ls-files --stage` or `ls-tree`, as the words before its path, and the path. */
export function fieldsOf(line: string): [fields: string[], path: string] {
  const tab = line.indexOf('\t');
  return [line.slice(0, tab).split(' '), line.slice(tab + 1)];
}

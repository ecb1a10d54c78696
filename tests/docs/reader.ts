import { execFile } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CLI } from '../support/cli';
import { scratch } from '../support/repo';
import { nodesOf } from './markdown';

const SHORT_ID = /\b[0-9a-f]{8}\b/g;

/** Evens out what differs from run to run: durations, costs and the widths of columns. */
const evened = (text) =>
  text
    .replace(/\b(\d+m )?[\d.]+m?s\b/g, '<time>')
    .replace(/\$[\d.]+/g, '<cost>')
    .replace(/ +/g, ' ');

/** In a page's output, `…` stands for any text, and alone on its line for any lines. */
const patternOf = (shown) =>
  evened(`${shown}\n`)
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replace(/^…\n/gm, '(?:.*\n)*')
    .replaceAll('…', '.*');

/** Works through a guide's code blocks in their order, in a shell that has `runtree` on its PATH. */
export class Reader {
  folder = scratch();
  blocks;
  env;
  /** What the reader has in place of each of the page's examples: addresses, and ids once they are printed. */
  own;

  constructor(page, env, own) {
    const bin = scratch();
    symlinkSync(CLI, join(bin, 'runtree'));
    this.blocks = nodesOf(page).filter(({ type }) => type === 'code');
    this.env = { ...env, PATH: `${bin}:${env.PATH}` };
    this.own = new Map(Object.entries(own));
  }

  /** The page's next block, which must be in that language. */
  next(lang) {
    const block = this.blocks.shift();
    expect(block).toMatchObject({ lang });
    return [...this.own].reduce((text, [example, own]) => text.replaceAll(example, own), block.value);
  }

  /** Runs the whole of the next block, which must have that command, and checks any output that the page shows. */
  async run(command, { typing = '' } = {}) {
    const script = this.next('sh');
    expect(script).toContain(`runtree ${command}`);
    const { folder: cwd, env } = this;
    const running = promisify(execFile)('bash', ['-ec', `exec 2>&1\n${script}`], { cwd, env });
    running.child.stdin.on('error', () => {}).end(typing);
    const { stdout } = await running.catch((cause) => {
      throw new Error(cause.message + cause.stdout, { cause });
    });
    if (this.blocks[0]?.lang === 'text') this.sees(stdout);
  }

  /** The next block must match the whole output. An id that is new in it is taken from the output. */
  sees(output) {
    const shown = this.next('text');
    const newIds = new Set(shown.match(SHORT_ID));
    for (const known of this.own.values()) newIds.delete(known);
    let pattern = patternOf(shown);
    for (const id of newIds) {
      pattern = pattern
        .replaceAll(id, '\0')
        .replace('\0', `(?<_${id}>\\w{8})`)
        .replaceAll('\0', `\\k<_${id}>`);
    }
    const whole = new RegExp(`^${pattern}$`);

    expect(evened(output)).toMatch(whole);
    for (const id of newIds) this.own.set(id, whole.exec(evened(output)).groups[`_${id}`]);
  }
}

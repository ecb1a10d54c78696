import { isatty } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';
import { createColors } from 'picocolors';

export type Paint = ReturnType<typeof createColors>;

const CLEAR_LINE = '\r\x1b[K';

/** Text from agents and users must not steer the terminal. */
export function inert(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r+$/gm, '')
    .replaceAll('\r', '\n')
    .replace(/[^\P{Cc}\n\t]/gu, '');
}

/** Where a command speaks. With `--json`, stdout carries JSON and nothing else. */
export class Output {
  readonly paint: Paint = createColors(isatty(1) && !process.env.NO_COLOR && process.env.TERM !== 'dumb');
  #status = '';

  constructor(readonly json: boolean) {}

  /** What the command was asked for. */
  result(value: unknown, describe: (paint: Paint) => string): void {
    this.#write(process.stdout, this.json ? JSON.stringify(value) : describe(this.paint));
  }

  /** For a person: progress, and what to do next. */
  note(text: string): void {
    this.#write(this.json ? process.stderr : process.stdout, text);
  }

  warn(text: string): void {
    this.#write(process.stderr, inert(text));
  }

  /** A line that stays below the output, on a terminal only. Empty text removes it. */
  status(text: string): void {
    if (!process.stderr.isTTY || process.env.TERM === 'dumb' || (!text && !this.#status)) return;
    this.#status = this.paint.dim(text.slice(0, (process.stderr.columns || 80) - 1));
    process.stderr.write(CLEAR_LINE + this.#status);
    if (!text) this.#status = '';
  }

  #write(stream: NodeJS.WriteStream, text: string): void {
    if (this.#status) process.stderr.write(CLEAR_LINE);
    stream.write(`${text}\n`);
    if (this.#status) process.stderr.write(this.#status);
  }
}

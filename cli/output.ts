import { isatty } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';
import { createColors } from 'picocolors';

export type Paint = ReturnType<typeof createColors>;

const ERASE_BELOW = '\r\x1b[J';
const NO_WRAP = ['\x1b[?7l', '\x1b[?7h'];

/** Removes control characters, so that text from agents and users cannot control the terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r+$/gm, '')
    .replaceAll('\r', '\n')
    .replace(/[^\P{Cc}\n\t]/gu, '');
}

/** Writes a command's output. With `--json`, stdout carries JSON and nothing else. */
export class Output {
  readonly paint: Paint = createColors(isatty(1) && !process.env.NO_COLOR && process.env.TERM !== 'dumb');
  readonly isLive = isatty(2) && process.env.TERM !== 'dumb';
  #status = '';
  #isStatusHidden = false;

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
    this.#write(process.stderr, printable(text));
  }

  /** Lines that stay below the output, on a terminal only. Empty text removes them. */
  status(text: string): void {
    if (!this.isLive || this.#isStatusHidden) return;
    const lines = text.split('\n');
    const room = (process.stderr.rows || 24) - 2;
    const erase = this.#eraseStatus();
    // Keeps the last lines, where a tree shows its active runs.
    this.#status = (lines.length > room ? [lines[0], '…', ...lines.slice(2 - room)] : lines).join('\n');
    process.stderr.write(erase + this.#drawStatus());
  }

  /** Leaves the last line to a prompt. */
  async withoutStatus<Result>(ask: () => Promise<Result>): Promise<Result> {
    this.status('');
    this.#isStatusHidden = true;
    return ask().finally(() => (this.#isStatusHidden = false));
  }

  #write(stream: NodeJS.WriteStream, text: string): void {
    if (this.#status) process.stderr.write(this.#eraseStatus());
    stream.write(`${text}\n`);
    if (this.#status) process.stderr.write(this.#drawStatus());
  }

  /** Without wrapping, so that its height is known when it is erased. */
  #drawStatus(): string {
    return this.#status && NO_WRAP.join(this.#status);
  }

  #eraseStatus(): string {
    return this.#status && '\x1b[A'.repeat(this.#status.split('\n').length - 1) + ERASE_BELOW;
  }
}

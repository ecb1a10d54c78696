import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { isRecord } from '../domain/common/json';
import { formatBytes, MB, messageOf } from '../domain/common/text';
import { readYamlValue } from '../domain/yaml/parse';

const STDIN = '-';
const PASTE_MS = 50;

/** Reads a file, or stdin for `-`, and stops as soon as it is past the limit. */
export async function readBytes(path: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (path === STDIN
      ? process.stdin
      : createReadStream(path)) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((size += chunk.length) > maxBytes) break;
    }
  } catch (cause) {
    throw new Error(`Cannot read ${nameOf(path)}: ${messageOf(cause)}`, { cause });
  }
  if (size > maxBytes) {
    throw new Error(`${nameOf(path)} is larger than the limit of ${formatBytes(maxBytes)}.`);
  }
  return Buffer.concat(chunks);
}

export async function readText(path: string, maxBytes: number): Promise<string> {
  const bytes = await readBytes(path, maxBytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (cause) {
    throw new Error(`${nameOf(path)} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}

/** Reads YAML or JSON. The API checks what it says. */
export async function readSettingsFile(path: string): Promise<Record<string, unknown>> {
  const text = await readText(path, MB);
  let settings: unknown;
  try {
    settings = readYamlValue(text);
  } catch (cause) {
    throw new Error(`${nameOf(path)} ${messageOf(cause)}`, { cause });
  }
  if (!isRecord(settings)) throw new Error(`${nameOf(path)} must hold settings, as lines of name: value.`);
  return settings;
}

/** Asks on the terminal without showing what is typed. */
export async function askSecretly(question: string): Promise<string> {
  const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: silence, terminal: true });
  terminal.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  const more: string[] = [];
  terminal.on('line', (line) => more.push(line));
  process.stderr.write(question);
  try {
    const value = await terminal.question('');
    // The rest of a paste arrives in the same moment.
    await delay(PASTE_MS);
    if (more.join('') || terminal.line) {
      throw new Error('That was more than one line. Use --file, or pipe the value in.');
    }
    return value;
  } finally {
    terminal.close();
    process.stderr.write('\n');
  }
}

/** Asks on the terminal, where Tab completes a choice. Undefined after Ctrl-D, or once the signal has aborted. */
export async function askAloud(
  prompt: string,
  choices: string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  const completer = (typed: string): [string[], string] => [
    choices.filter((choice) => choice.startsWith(typed)),
    typed,
  ];
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: '', completer });
  const closed = new AbortController();
  terminal.on('close', () => closed.abort());
  const either = AbortSignal.any([signal, closed.signal]);
  terminal.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  try {
    // Lines that were typed before the question are no answer to it.
    await delay(PASTE_MS);
    // The rest of a paste arrives in the same moment as its first line.
    const more: string[] = [];
    terminal.on('line', (line) => more.push(line));
    let first = '';
    while (![first, ...more].join('').trim()) first = await terminal.question(prompt, { signal: either });
    await delay(PASTE_MS);
    return [first, ...more, terminal.line].join('\n').trim();
  } catch (error) {
    if (either.aborted) return undefined;
    throw error;
  } finally {
    terminal.close();
  }
}

function nameOf(path: string): string {
  return path === STDIN ? 'Standard input' : path;
}

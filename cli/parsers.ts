// Flags' values, as people type them.
import { InvalidArgumentError } from '@commander-js/extra-typings';
import { durationSeconds } from '../domain/common/duration';

export function parseSeconds(text: string): number {
  const seconds = durationSeconds(text.trim().toLowerCase().replace(/^\d+$/, '$&s'));
  if (seconds === undefined) throw new InvalidArgumentError('Write a duration such as 90s, 30m or 2h.');
  return Math.ceil(seconds);
}

export function parseMegabytes(text: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([mg]?)b?$/i.exec(text.trim()) ?? [];
  if (!amount) throw new InvalidArgumentError('Write a size such as 512m or 8g.');
  return Math.ceil(Number(amount) * (unit?.toLowerCase() === 'g' ? 1024 : 1));
}

export function parseUsd(text: string): number {
  const [, amount] = /^\$?(\d+(?:\.\d*)?|\.\d+)$/.exec(text.trim()) ?? [];
  if (!amount) throw new InvalidArgumentError('Write an amount of dollars such as 5 or 0.50.');
  return Number(amount);
}

export function parseTokens(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([km]?)$/.exec(text.trim().toLowerCase()) ?? [];
  if (!amount) throw new InvalidArgumentError('Write a number of tokens such as 500k or 2m.');
  return Math.round(Number(amount) * ({ k: 1e3, m: 1e6 }[unit] ?? 1));
}

export function parseCount(text: string): number {
  if (!/^\d+$/.test(text.trim())) throw new InvalidArgumentError('Write a whole number such as 0 or 5.');
  return Number(text);
}

/** For a flag that may be given several times. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessItThrows } from '../unless-it-throws';

/** Without a BOM. Empty if there is no such file. */
export function readText(...path: string[]): string {
  return unlessItThrows(() => new TextDecoder().decode(readFileSync(join(...path)))) ?? '';
}

export function readJson(...path: string[]): Record<string, unknown> {
  return Object(unlessItThrows((): unknown => JSON.parse(readText(...path)))) as Record<string, unknown>;
}

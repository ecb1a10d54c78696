// The files of an install, under RUNTREE_HOME.
import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Settings } from './settings';

/** Where `runtree up` last ran things, for the next start, `down` and the CLI. */
const StackRecord = z
  .object({
    url: z.string(),
    installId: z.string(),
    dockerHost: z.string(),
    databaseUrl: z.string(),
    temporalAddress: z.string(),
    ports: z.record(z.string(), z.int()),
  })
  .partial();
export type StackRecord = z.infer<typeof StackRecord>;

export function readStackRecord(home: string): StackRecord {
  const file = join(home, 'stack.json');
  return existsSync(file) ? StackRecord.parse(JSON.parse(readFileSync(file, 'utf8'))) : {};
}

export function updateStackRecord(home: string, changes: StackRecord): void {
  writePrivate(join(home, 'stack.json'), JSON.stringify({ ...readStackRecord(home), ...changes }, null, 2));
}

/** A reader sees the old content or the new, and other users neither. */
export function writePrivate(file: string, content: string): void {
  renameSync(draft(file, content), file);
}

export function secretsKey({ home, secretsKey }: Settings): Buffer {
  return Buffer.from(secretsKey ?? keptValue(join(home, 'secrets.key')), 'hex');
}

/** The token that becomes the admin's on an empty database. */
export function adminToken({ home, token }: Settings): string {
  return keptValue(join(home, 'token'), token ?? `rt_${randomBytes(24).toString('hex')}`);
}

export function storedAdminToken(home: string): string | undefined {
  const file = join(home, 'token');
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}

/** Reads a private file, which the first caller creates. Processes that race all get the same value. */
export function keptValue(file: string, initial = randomBytes(32).toString('hex')): string {
  if (!existsSync(file)) {
    const candidate = draft(file, initial);
    try {
      linkSync(candidate, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(candidate);
    }
  }
  return readFileSync(file, 'utf8').trim();
}

function draft(file: string, content: string): string {
  const path = `${file}.${process.pid}.tmp`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(path, `${content}\n`, { mode: 0o600, flush: true });
  return path;
}

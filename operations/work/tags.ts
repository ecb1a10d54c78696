// A mirror keeps each list of the remote's tags that a run has begun with.
import { hash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Tag } from '../../domain/run/upstream';
import { listRefs, type Remote } from '../../integrations/git/remote';

export function digestOf(tags: Tag[]): string | null {
  return tags.length > 0 ? hash('sha256', JSON.stringify(tags)) : null;
}

export async function keepTags(mirror: string, digest: string | null, tags: Tag[]): Promise<void> {
  const file = digest && join(mirror, 'tags', digest);
  if (!file || existsSync(file)) return;
  const draft = `${file}.${randomUUID()}`;
  await mkdir(dirname(file), { recursive: true });
  await writeFile(draft, JSON.stringify(tags), { flush: true });
  await rename(draft, file);
}

/** Where another worker began the run, the remote's present tags stand in. */
export async function readTags(
  mirror: string,
  digest: string | null,
  remote: () => Promise<Remote>,
  signal: AbortSignal,
): Promise<Tag[]> {
  if (!digest) return [];
  const file = join(mirror, 'tags', digest);
  if (existsSync(file)) return JSON.parse(await readFile(file, 'utf8')) as Tag[];
  const { tags } = await listRefs(await remote(), [], signal);
  await keepTags(mirror, digest, tags);
  return tags;
}

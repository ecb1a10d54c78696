// A long history is packed once, up to one commit of the base branch: its anchor. Every run that may see the anchor
// shares that pack. The mirror itself cannot be shared, since it also has other runs' branches.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { link, mkdir, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { MB } from '../../domain/common/text';
import { git, type GitOptions } from '../../integrations/git/command';
import { contains } from '../../integrations/git/repository';
import { scratchBeside } from '../../integrations/scratch';

/** Less is sent to a sandbox sooner than a volume is mounted. */
const MIN_SHARED_BYTES = 2 * MB;
/** The part of a shared history's size that may be newer than it, before it is packed anew. */
const MAX_NEWER_SHARE = 0.05;
/** A workflow that began before the latest anchor still needs an older one. */
const KEPT = 3;

export interface SharedHistory {
  anchor: string;
  /** A folder of git objects. */
  objects: string;
  /** Its pack, and that pack's index. */
  files: string[];
}

type Repo = GitOptions & { repo: string };

/** A new clone's one pack holds just its branch, so it serves as it is. */
export async function shareClone(clone: string): Promise<void> {
  const files = packFilesIn(join(clone, 'objects'));
  if (!outgrows(sizeOf(files))) return;
  const folder = join(clone, 'history', await git(['rev-parse', 'HEAD'], { repo: clone }), 'pack');
  await mkdir(folder, { recursive: true });
  for (const file of files) await link(file, join(folder, basename(file)));
}

/** The latest one that has only history of `commit`. */
export async function findSharedHistory(
  source: Repo,
  mirror: string,
  commit: string,
): Promise<SharedHistory | undefined> {
  for (const shared of listSharedHistories(mirror)) {
    if (await contains(source, commit, shared.anchor)) return shared;
  }
  return undefined;
}

/** Whether so many bytes are too much to send to each run, beside `shared`. */
export function outgrows(bytes: number, shared?: SharedHistory): boolean {
  return bytes > Math.max(MIN_SHARED_BYTES, sizeOf(shared?.files ?? []) * MAX_NEWER_SHARE);
}

/** Makes `commit` an anchor, if its history has outgrown the one that it has. */
export async function renewSharedHistory(
  source: Repo,
  mirror: string,
  commit: string,
): Promise<SharedHistory | undefined> {
  const shared = await findSharedHistory(source, mirror, commit);
  const newer = [commit, ...(shared ? [`^${shared.anchor}`] : [])];
  const bytes = Number(await git(['rev-list', '--objects', '--disk-usage', ...newer], source));
  if (!outgrows(bytes, shared)) return shared;

  await using scratch = await scratchBeside(mirror);
  const draft = scratch.path;
  await mkdir(join(draft, 'pack'));
  const pack = ['pack-objects', '--quiet', '--revs', '--delta-base-offset', join(draft, 'pack/pack')];
  // In the mirror, since git moves the pack here from its repository's own folder.
  await git(pack, { ...source, repo: mirror, input: `${commit}\n` });

  const objects = join(mirror, 'history', commit);
  await mkdir(join(mirror, 'history'), { recursive: true });
  await rename(draft, objects).catch((error: unknown) => {
    // Another process was quicker.
    if (!existsSync(objects)) throw error;
  });
  for (const old of listSharedHistories(mirror).slice(KEPT)) {
    await rm(old.objects, { recursive: true, force: true });
  }
  return { anchor: commit, objects, files: packFilesIn(objects) };
}

export function packFilesIn(objects: string): string[] {
  return pathsIn(join(objects, 'pack')).filter((path) => /\.(pack|idx)$/.test(path));
}

export function sizeOf(files: string[]): number {
  return files.reduce((total, file) => total + statSync(file).size, 0);
}

/** The latest first. */
export function listSharedHistories(mirror: string): SharedHistory[] {
  return pathsIn(join(mirror, 'history'))
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)
    .map((objects) => ({ anchor: basename(objects), objects, files: packFilesIn(objects) }))
    .filter(({ files }) => files.length >= 2);
}

function pathsIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

// Fetches a checkout's files from Git LFS. The worker keeps them beside the mirror, for the project's next runs.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { formatBytes, MB, someOf } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import { lfsPath, type Pointer, pointersAmong } from '../../domain/sandbox/lfs';
import { gitAnswer, gitStream } from '../../integrations/git/command';
import { openLfs } from '../../integrations/git/lfs';
import type { LfsStore } from '../../integrations/git/lfs-server';
import type { Remote } from '../../integrations/git/remote';
import { scratchBeside } from '../../integrations/scratch';
import { feedGit } from './lfs-work';
import { markUsed } from './mirror';
import { rememberedAgreement } from './sharing';
import { listFiles, type Source, type TreeEntry } from './source';

const MAX_LFS_BYTES = 1024 * MB;
const NAMED_IN_NOTICE = 5;

type Wanted = Pointer & { path: string };

class WrongContent extends Error {}

export interface FetchedLfs {
  /** Their paths on the worker, by their ids. */
  files: Map<string, string>;
  notices: string[];
}

/** The files of `commit` come first, and then those that a merge of `others` would bring. */
export async function fetchLfsFiles(
  source: Source,
  cache: string,
  { commit, files, others }: { commit: string; files: TreeEntry[]; others: string[] },
): Promise<FetchedLfs> {
  const own = await pointersOf(source, commit, files);
  const wanted = own.toSorted((a, b) => a.size - b.size);
  for (const other of new Set(others)) {
    if (other !== commit) wanted.push(...(await pointersOf(source, other, await listFiles(source, other))));
  }

  if (wanted.length > 0) await markUsed(cache);

  let room = MAX_LFS_BYTES;
  const fitting = new Map<string, Wanted>();
  for (const file of wanted) {
    if (fitting.has(file.oid) || file.size > room) continue;
    fitting.set(file.oid, file);
    room -= file.size;
  }
  const found = new Map<string, string>();
  const why = await gather(source, cache, [...fitting.values()], found).then(
    () => 'The LFS server does not have them, or has them damaged.',
    (error: unknown) => {
      if (!(error instanceof RunFault)) throw error;
      return error.reason;
    },
  );
  const tooLarge = own.filter(({ oid }) => !fitting.has(oid));
  const missing = own.filter(({ oid }) => fitting.has(oid) && !found.has(oid));
  return {
    files: found,
    notices: [
      ...tellOf(tooLarge, `A checkout gets at most ${formatBytes(MAX_LFS_BYTES)} of them.`),
      ...tellOf(missing, why),
    ],
  };
}

/** The address in `.lfsconfig` is taken from the base branch, since a revision begins on an agent's commit. */
export async function lfsOf(source: Source, remote: Remote): Promise<LfsStore> {
  const { repo, origin, base, signal } = source;
  const file = await gitAnswer(['rev-parse', '--quiet', '--verify', `${base?.commit ?? origin}:.lfsconfig`], {
    repo,
  });
  const setting = ['config', '--no-includes', '--blob', file ?? '', '--get', 'lfs.url'];
  const declaredUrl = file && (await gitAnswer(setting, { repo }).catch(() => undefined));
  return openLfs(remote, declaredUrl, signal);
}

async function pointersOf(source: Source, commit: string, files: TreeEntry[]): Promise<Wanted[]> {
  if (!files.some(({ path }) => path.endsWith('.gitattributes'))) return [];
  const search = ['grep', '--quiet', '^[^#]*filter=lfs', commit, '--', ':(glob)**/.gitattributes'];
  if (!(await rememberedAgreement(search, source))) return [];

  const git = feedGit(source);
  await git(['read-tree', commit]);
  const paths = files.map(({ path }) => `${path}\0`).join('');
  const attributes = await git(['check-attr', '--cached', '--stdin', '-z', 'filter'], paths);
  const filters = new Map(
    [...attributes.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)].map(([, ...pair]) => pair as [string, string]),
  );
  const tracked = files.filter(({ path }) => filters.get(path) === 'lfs');
  const pointers = await pointersAmong(
    git,
    tracked.map(({ id }) => id),
  );
  return tracked.flatMap(({ id, path }) => {
    const pointer = pointers.get(id);
    return pointer ? { ...pointer, path } : [];
  });
}

/** Adds each file that it gets to `found`. */
async function gather(
  source: Source,
  cache: string,
  wanted: Wanted[],
  found: Map<string, string>,
): Promise<void> {
  const { repo, signal, lfsBlobs, uploadedLfs } = source;
  const keep = async (store: string, file: Pointer, content: AsyncIterable<Uint8Array>): Promise<void> => {
    const path = lfsPath(store, file.oid);
    await using scratch = await scratchBeside(path);
    const draft = join(scratch.path, file.oid);
    const isIntact = await writeFile(draft, checked(file, content), { flush: true }).then(
      () => true,
      (error: unknown) => {
        if (error instanceof WrongContent) return false;
        throw error;
      },
    );
    if (!isIntact) return;
    await rename(draft, path);
    found.set(file.oid, path);
  };

  for (const file of wanted) {
    await markUsed(lfsPath(cache, file.oid));
    const blob = lfsBlobs.get(file.oid) ?? uploadedLfs?.get(file.oid);
    if (existsSync(lfsPath(cache, file.oid))) found.set(file.oid, lfsPath(cache, file.oid));
    // Work that has not been pushed stays out of the cache, which outlasts a deleted run.
    else if (blob) {
      await keep(join(repo, 'lfs'), file, gitStream(['cat-file', 'blob', blob], { repo, signal }));
    }
  }
  const lacking = wanted.filter(({ oid }) => !found.has(oid));
  if (lacking.length === 0) return;
  const lfs = await lfsOf(source, await source.remote());
  await lfs.download(lacking, (file, content) => keep(cache, file, content));
}

async function* checked(
  { oid, size }: Pointer,
  content: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const digest = createHash('sha256');
  let length = 0;
  for await (const chunk of content) {
    if ((length += chunk.length) > size) break;
    digest.update(chunk);
    yield chunk;
  }
  if (length !== size || digest.digest('hex') !== oid) throw new WrongContent();
}

function tellOf(files: Wanted[], why: string): string[] {
  if (files.length === 0) return [];
  const named = files.slice(0, NAMED_IN_NOTICE).map(({ path }) => path);
  return [`These files of Git LFS are only pointers in the checkout: ${someOf(named, files.length)}. ${why}`];
}

// Packs what a sandbox may see of its repository: the history of its own commits and of the base branch.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MB } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import type { Tag } from '../../domain/run/upstream';
import { git, type GitOptions } from '../../integrations/git/command';
import { fetchInto } from '../../integrations/git/remote';
import { presentAmong, shallowCommits } from '../../integrations/git/repository';
import { inTurn } from './mirror';
import {
  findSharedHistory,
  listSharedHistories,
  outgrows,
  packFilesIn,
  renewSharedHistory,
  type SharedHistory,
  sizeOf,
} from './shared-history';
import { remembered } from './sharing';
import type { Source } from './source';

/** Larger packs stay on the disk, and are made for each run. */
const MAX_REMEMBERED_BYTES = 8 * MB;

export interface PackFile {
  path: string;
  /** With this, the file itself may have gone. */
  content?: Buffer;
}

export interface PackedHistory {
  /** Packs and their indexes, with all that `shared` lacks. */
  files: PackFile[];
  shared?: SharedHistory;
  tags: Tag[];
  /** The commits whose parents it lacks. */
  shallow: string[];
  notices: string[];
}

export interface Wanted {
  commits: string[];
  /** These come without their history. */
  submoduleCommits: string[];
}

/** Many runs begin on one commit, and get the same packs. */
export async function packForSandbox(source: Source, wanted: Wanted): Promise<PackedHistory> {
  const { repo, mirror, base, origin } = source;
  const notices: string[] = [];
  const tags = await source.readTags().catch(tellIn(notices));
  const histories = mirror && listSharedHistories(mirror);
  const packed = await remembered(
    source,
    ['packs', wanted, base?.commit ?? origin, tags, histories, await shallowCommits(repo)],
    () => packAnew(source, wanted, tags),
    bytesToRemember,
  );
  return { ...packed, notices: [...notices, ...packed.notices] };
}

/** Tags that could not be fetched are tried again for the next run. */
function bytesToRemember({ files, tags, notices }: PackedHistory): number {
  if (notices.length > 0) return Infinity;
  return files.reduce(
    (bytes, { content }) => bytes + (content?.length ?? Infinity),
    JSON.stringify(tags).length,
  );
}

async function packAnew(source: Source, wanted: Wanted, allTags: Tag[]): Promise<PackedHistory> {
  const { repo, signal } = source;
  const objects = join(repo, 'sandbox');
  const shared = await packCommits(source, objects, wanted);
  await mkdir(join(objects, 'info'));
  if (shared) await writeFile(join(objects, 'info/alternates'), `${shared.objects}\n`);

  // Asking the packs what they have spares a walk through the history.
  const sandbox = { repo, signal, env: { GIT_OBJECT_DIRECTORY: objects } };
  const shallow = [...(await presentAmong(await shallowCommits(repo), sandbox))];
  const notices: string[] = [];
  const tags = await packTags(source, sandbox, allTags, tellIn(notices));
  const paths = packFilesIn(objects);
  const isSmall = sizeOf(paths) <= MAX_REMEMBERED_BYTES;
  const files = await Promise.all(
    paths.map(async (path) => ({ path, content: isSmall ? await readFile(path) : undefined })),
  );
  return { files, shared, tags, shallow, notices };
}

function tellIn(notices: string[]): (error: unknown) => [] {
  return (error) => {
    if (!(error instanceof RunFault) || error.failure.code === 'disk_full') throw error;
    notices.push(`Some tags are missing from the checkout. ${error.reason}`);
    return [];
  };
}

/** Returns the shared history that the pack adds to. */
async function packCommits(
  source: Source,
  objects: string,
  { commits, submoduleCommits }: Wanted,
): Promise<SharedHistory | undefined> {
  const { repo, signal, base, origin, mirror } = source;
  const trunk = base?.commit ?? origin;
  const packBeside = async (shared?: SharedHistory): Promise<void> => {
    await rm(objects, { recursive: true, force: true });
    await mkdir(join(objects, 'pack'), { recursive: true });
    const shallow = submoduleCommits.map((commit) => `--shallow ${commit}`);
    const known = shared ? [`^${shared.anchor}`] : [];
    await pack(source, objects, ['--revs'], [...shallow, ...commits, trunk, ...submoduleCommits, ...known]);
  };

  const shared = mirror ? await findSharedHistory({ repo }, mirror, trunk) : undefined;
  await packBeside(shared);
  if (!mirror || !outgrows(sizeOf(packFilesIn(objects)), shared)) return shared;

  const renewed = await inTurn(mirror, () => renewSharedHistory({ repo, signal }, mirror, trunk), signal);
  if (renewed?.anchor !== shared?.anchor) await packBeside(renewed);
  return renewed;
}

/** Returns those of `all` that are on the sandbox's commits. */
async function packTags(
  source: Source,
  sandbox: GitOptions & { env: { GIT_OBJECT_DIRECTORY: string } },
  all: Tag[],
  onFault: (error: unknown) => void,
): Promise<Tag[]> {
  const { repo, mirror, signal } = source;
  const peeled = (id: string): string => `${id}^{commit}`;
  const present = await presentAmong([...new Set(all.flatMap(({ id, commit }) => [id, commit]))], sandbox);
  const tags = all.filter(({ commit }) => present.has(commit));
  const lacking = tags.map(({ id }) => id).filter((id) => !present.has(id));
  if (lacking.length === 0) return tags;

  const fetched = await presentAmong(lacking, { repo });
  if (mirror && fetched.size < lacking.length) {
    const fresh = lacking.filter((id) => !fetched.has(id));
    const fetch = async (): Promise<void> => fetchInto(mirror, await source.remote(), fresh, signal);
    await inTurn(mirror, fetch, signal).catch(onFault);
  }
  await pack(source, sandbox.env.GIT_OBJECT_DIRECTORY, [], [...(await presentAmong(lacking, { repo }))]);
  // A tag may point to another, which the sandbox may lack.
  const whole = await presentAmong(lacking.map(peeled), sandbox);
  return tags.filter(({ id }) => present.has(id) || whole.has(peeled(id)));
}

async function pack(
  { repo, signal }: Source,
  objects: string,
  flags: string[],
  lines: string[],
): Promise<void> {
  const input = lines.map((line) => `${line}\n`).join('');
  // The pack only crosses to a container, so searching for deltas would cost more than it saves.
  const options = ['--quiet', '--non-empty', '--window=0', ...flags];
  await git(['pack-objects', ...options, join(objects, 'pack/pack')], { repo, input, signal });
}

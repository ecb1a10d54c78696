// Makes what each row of a proof checks out.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { type Edit, editsIn, isProse, linesOf, withoutEdit } from '../../domain/proof/hunks';
import { type Sides, versionIn } from '../../domain/proof/split';
import { git } from '../../integrations/git/command';
import type { Source } from '../work/source';
import { type Change, diffFiles, type FileDiff, readVersion, type Version } from './change';

/** Each costs three calls of git. */
const MAX_FILES_WITH_HUNKS = 200;

const PLAIN_FILE = '100644';

export interface CodeHunk {
  file: FileDiff;
  /** The new file's lines, with one character for each byte. */
  lines: string[];
  edit: Edit;
}

export async function treeWith(source: Source, { commit, files }: Change, sides: Sides): Promise<string> {
  const versions = new Map<string, Version | null>();
  for (const file of files) {
    const version = versionIn(file, sides);
    if (version === 'new') continue;
    versions.set(
      file.rawPath,
      version === 'old' ? file.old : await writeVersion(source, file, Buffer.from(version.text)),
    );
  }
  return writeTree(source, commit, versions);
}

/** Of the code: that is all in which `oldCodeTree` differs from the commit. */
export async function listHunks(source: Source, commit: string, oldCodeTree: string): Promise<CodeHunk[]> {
  const { repo, signal } = source;
  const files = await diffFiles(source, { from: oldCodeTree, to: commit });
  const hunks: CodeHunk[] = [];
  for (const file of files.filter((each) => each.new && !isProse(each.path)).slice(0, MAX_FILES_WITH_HUNKS)) {
    const [old, fresh] = await Promise.all(
      [file.old, file.new].map((version) => readVersion(source, version)),
    );
    if (!old || !fresh || !file.new) continue;
    const from = file.old ?? (await writeVersion(source, file, old));
    const patch = await git(['diff', '--unified=0', from.id, file.new.id], { repo, signal });
    const lines = linesOf(fresh.toString('latin1'));
    for (const edit of editsIn(patch, linesOf(old.toString('latin1')), lines)) {
      hunks.push({ file, lines, edit });
    }
  }
  return hunks;
}

export async function treeWithout(
  source: Source,
  commit: string,
  { file, lines, edit }: CodeHunk,
): Promise<string> {
  const version =
    file.old && (await writeVersion(source, file, Buffer.from(withoutEdit(lines, edit), 'latin1')));
  return writeTree(source, commit, new Map([[file.rawPath, version]]));
}

async function writeVersion({ repo, signal }: Source, file: FileDiff, bytes: Buffer): Promise<Version> {
  const id = await git(['hash-object', '-w', '--stdin'], { repo, signal, input: [bytes] });
  return { mode: file.new?.mode ?? PLAIN_FILE, id };
}

/** The commit's tree with other versions of some files, by their raw paths. Null removes a file. */
async function writeTree(
  { repo, signal }: Source,
  commit: string,
  versions: Map<string, Version | null>,
): Promise<string> {
  const index = { repo, signal, env: { GIT_INDEX_FILE: join(repo, `index-${randomUUID()}`) } };
  const entries = [...versions]
    // Removals come first, since a file may take the place of a folder.
    .sort(([, a], [, b]) => Number(a !== null) - Number(b !== null))
    .map(([path, version]) => `${version?.mode ?? '0'} ${version?.id ?? '0'.repeat(40)}\t${path}\0`);
  await git(['read-tree', commit], index);
  await git(['update-index', '-z', '--index-info'], {
    ...index,
    input: [Buffer.from(entries.join(''), 'latin1')],
  });
  return git(['write-tree'], index);
}

// Takes commits in from a sandbox or a merge, and keeps them in Postgres, so that any worker can go on from them.
import { formatBytes } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import { DIFF, MAX_PATCH_BYTES, PATCH, PATCH_WITHOUT_HEADINGS } from '../../domain/run/patch';
import type { ChangeSummary } from '../../domain/run/run';
import type { SourcedRun } from '../../domain/run/stored';
import { inAddedLines, inWholeHunks, type RedactPiece } from '../../domain/secret/redaction';
import { git, gitAnswer, GitError, gitStream } from '../../integrations/git/command';
import { splitHeader, withLabel } from '../../integrations/git/labelled-pack';
import { insertTree } from '../../store/receipts';
import { findChanges, insertDiff, insertWork, type Range, readPatch } from '../../store/work';
import { patchRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { ciSummary } from './ci-files';
import { generatedSummary } from './generated-files';
import { importLfsBlobs, withLfsContents } from './lfs-work';
import { type OwnWork, ownWork } from './own-work';
import type { Source } from './source';

/** Reads an untrusted bundle, and returns its commit if that is sound and descends from all of `ancestors`. */
export async function importBundle(
  source: Source,
  bundle: AsyncIterable<Buffer>,
  ancestors: string[],
): Promise<string> {
  const { repo, signal } = source;
  const { header, pack } = await splitHeader(bundle, '\n\n');
  const commit = /^([0-9a-f]{40}) refs\/heads\/work$/m.exec(header)?.[1];
  if (!commit) throw new RunFault('work_unreadable', 'What the sandbox left is not a git bundle');

  try {
    // Unlike a fetch from the bundle, this checks each object: a tree that writes into `.git` is refused.
    await git(['index-pack', '--stdin', '--strict', '--fix-thin'], { repo, input: pack, signal });
    for (const ancestor of ancestors) await git(['merge-base', '--is-ancestor', ancestor, commit], { repo });
    await importLfsBlobs(source, header);
    return commit;
  } catch (error) {
    throw error instanceof GitError
      ? new RunFault('work_unreadable', `Git refused the agent's commits: ${error.message}`)
      : error;
  }
}

/** Stores a commit with its diff from the origin, which is what an approval shows. */
export async function storeCommit(
  services: Services,
  run: SourcedRun,
  source: Source,
  commit: string,
): Promise<void> {
  const { repo, origin, signal } = source;
  const range = { from: origin, to: commit };
  const tree = await git(['rev-parse', `${commit}^{tree}`], { repo, signal });
  await insertTree(services.db, run.projectId, commit, tree);
  if (commit === origin) return;
  if (!(await findChanges(services.db, run.projectId, range))) await storeDiff(services, run, source, range);
  const lfs = [...source.lfsBlobs];
  const input = `${[commit, `^${origin}`, ...source.lfsBlobs.values()].join('\n')}\n`;
  const pack = gitStream(['pack-objects', '--quiet', '--revs', '--stdout'], { repo, input, signal });
  await insertWork(services.db, run.projectId, range, withLabel(lfs.length > 0 ? { lfs } : undefined, pack));
}

/** The diff leaves out what came with the base branch, and has the contents of the work's files in Git LFS. */
export async function storeDiff(
  services: Services,
  run: SourcedRun,
  source: Source,
  range: Range,
): Promise<{ changes: ChangeSummary; redacted: boolean }> {
  const { repo, signal } = source;
  const own = await ownWorkOf(services, run, source, range);
  const [from, to] = [own.from, await withLfsContents(source, own)];
  const { summary, paths: shown } = await measureDiff(source, { from, to });
  // A fast-forward alone is no work. With work on top, it is a reason why the patch does not fit the run's start.
  const merged = own.merged ?? (summary.files > 0 && from !== range.from ? source.target?.name : undefined);
  // A file that only moved into Git LFS is not in the diff, but has changed for the forge.
  const paths = to === own.to ? shown : await changedFiles(source, own);
  const changes = {
    ...summary,
    ...(await ciSummary(source, paths)),
    ...(await generatedSummary(source, paths)),
    ...(merged && { merged }),
  };
  let redacted = false;
  const redact = (await patchRedactor(services, run)).inPieces(() => (redacted = true));
  const [args, inLines] = (await hasSecret(services, run, { from: source.origin, to: range.from }))
    ? [PATCH_WITHOUT_HEADINGS, inWholeHunks]
    : [PATCH, inAddedLines];
  const patch = withoutSecrets(gitStream([...args, from, to], { repo, signal }), redact, signal, inLines);
  await insertDiff(services.db, run.projectId, range, patch, changes);
  return { changes, redacted };
}

/** A renamed file has both of its paths. */
async function measureDiff(
  { repo, signal }: Source,
  { from, to }: Range,
): Promise<{ summary: ChangeSummary; paths: string[] }> {
  const fields = (await git([...DIFF, '--raw', '--shortstat', '-z', from, to], { repo, signal })).split('\0');
  const summary = summarize(fields.pop() ?? '');
  const paths: string[] = [];
  for (let at = 0; at < fields.length;) {
    const count = / R\d+$/.test(fields[at++] ?? '') ? 2 : 1;
    paths.push(...fields.slice(at, (at += count)));
  }
  return { summary, paths: paths.sort() };
}

/** Whether a secret was taken out of that diff. The next one would show it among its old lines. */
async function hasSecret({ db }: Services, { projectId }: SourcedRun, range: Range): Promise<boolean> {
  if (!(await findChanges(db, projectId, range))) return false;
  const marker = '[redacted:';
  let text = '';
  for await (const chunk of (await readPatch(db, projectId, range)).stream as AsyncIterable<Buffer>) {
    text = text.slice(-marker.length) + chunk.toString('latin1');
    if (text.includes(marker)) return true;
  }
  return false;
}

/** The work that a follow-up builds on stays part of the whole, even if it has since reached the base branch. */
export async function ownWorkOf(
  { db }: Services,
  run: SourcedRun,
  source: Source,
  range: Range,
): Promise<OwnWork> {
  const own = await ownWork(source, range);
  if (own.from === range.from || own.from !== run.baseCommit) return own;
  const earlier = await findChanges(db, run.projectId, { from: range.from, to: own.from });
  return earlier?.files && !earlier.merged ? { ...own, from: range.from } : own;
}

/** Fails once the patch is past the largest size that is kept. */
export async function* withoutSecrets(
  patch: AsyncIterable<Buffer>,
  redactLine: RedactPiece,
  signal: AbortSignal,
  inLines = inAddedLines,
): AsyncGenerator<Buffer> {
  const redact = inLines(redactLine);
  let size = 0;
  for await (const chunk of patch) {
    signal.throwIfAborted();
    if ((size += chunk.length) > MAX_PATCH_BYTES) throw tooLarge(MAX_PATCH_BYTES);
    // One character for each byte, since a patch need not be UTF-8.
    yield Buffer.from(redact(chunk.toString('latin1'), false), 'latin1');
  }
  yield Buffer.from(redact('', true), 'latin1');
}

/** The files that differ, but for what came with the base branch. `filter` is more of `git diff`'s arguments. */
export async function changedFiles(source: Source, range: Range, ...filter: string[]): Promise<string[]> {
  const { repo, signal } = source;
  const { from, to } = await ownWork(source, range);
  const diff = ['diff', '--name-only', '--no-renames', '-z', from, to, ...filter];
  return (await git(diff, { repo, signal })).split('\0').filter(Boolean);
}

export async function withConflictMarkers(
  { repo, signal }: Pick<Source, 'repo' | 'signal'>,
  commit: string,
  files: string[],
): Promise<string[]> {
  const search = ['grep', '--files-with-matches', '-z', '-E', '^(<{7}|>{7}) ', commit];
  const marked = new Set((await gitAnswer(search, { repo, signal }))?.split('\0'));
  return files.filter((file) => marked.has(`${commit}:${file}`));
}

export function tooLarge(maxBytes: number): RunFault {
  return new RunFault(
    'work_too_large',
    `The changes are larger than ${formatBytes(maxBytes)}, and were not kept`,
  );
}

export function summarize(shortstat: string): ChangeSummary {
  const count = (noun: string): number => Number(new RegExp(`(\\d+) ${noun}`).exec(shortstat)?.[1] ?? 0);
  return { files: count('file'), additions: count('insertion'), deletions: count('deletion') };
}

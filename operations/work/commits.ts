// Takes commits in from a sandbox or a merge, and keeps them in Postgres, so that any worker can go on from them.
import { setImmediate } from 'node:timers/promises';
import { formatBytes } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import type { ChangeSummary } from '../../domain/run/run';
import type { SourcedRun } from '../../domain/run/stored';
import { type Redactor, redactPatchInPieces } from '../../domain/secret/redaction';
import { DIFF, MAX_PATCH_BYTES, PATCH } from '../../images/saved-work';
import { git, gitAnswer, gitBytes, GitError, GitOutputTooLarge } from '../../integrations/git/command';
import { insertDiff, insertWork, type Range } from '../../store/work';
import { ciSummary } from '../publishing/ci-files';
import { patchRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import type { Source } from './source';

/** Reads an untrusted bundle, and returns its commit if that is sound and descends from all of `ancestors`. */
export async function importBundle(
  { repo, signal }: Source,
  bundle: Buffer,
  ancestors: string[],
): Promise<string> {
  const headerEnd = bundle.indexOf('\n\n');
  const commit = /^([0-9a-f]{40}) refs\/heads\/work$/m.exec(
    bundle.toString('latin1', 0, Math.max(headerEnd, 0)),
  )?.[1];
  if (!commit) throw new RunFault('work_unreadable', 'What the sandbox left is not a git bundle');

  try {
    // Unlike a fetch from the bundle, this checks each object: a tree that writes into `.git` is refused.
    await git(['index-pack', '--stdin', '--strict', '--fix-thin'], {
      repo,
      input: bundle.subarray(headerEnd + 2),
      signal,
    });
    for (const ancestor of ancestors) await git(['merge-base', '--is-ancestor', ancestor, commit], { repo });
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
  if (commit === origin) return;
  const pack = await gitBytes(['pack-objects', '--quiet', '--revs', '--stdout'], {
    repo,
    signal,
    input: `${commit}\n^${origin}\n`,
  });
  await storeDiff(services, run, source, range);
  await insertWork(services.db, run.projectId, range, pack);
}

export async function storeDiff(
  services: Services,
  run: SourcedRun,
  source: Source,
  range: Range,
): Promise<{ changes: ChangeSummary; redacted: boolean }> {
  const { repo, signal } = source;
  const { from, to } = range;
  const exact = await gitBytes([...PATCH, from, to], { repo, maxBytes: MAX_PATCH_BYTES, signal }).catch(
    (error: unknown) => {
      throw error instanceof GitOutputTooLarge ? tooLarge(MAX_PATCH_BYTES) : error;
    },
  );
  const patch = await withoutSecrets(exact, await patchRedactor(services, run), signal);
  const changes = {
    ...summarize(await git([...DIFF, '--shortstat', from, to], { repo, signal })),
    ...(await ciSummary(source, await changedFiles(source, range))),
  };
  await insertDiff(services.db, run.projectId, range, patch, changes);
  return { changes, redacted: !patch.equals(exact) };
}

/** Pauses between pieces, since a worker that misses its heartbeats loses all of its steps. */
export async function withoutSecrets(patch: Buffer, redact: Redactor, signal: AbortSignal): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for (const piece of redactPatchInPieces(patch.toString('latin1'), redact)) {
    pieces.push(Buffer.from(piece, 'latin1'));
    await setImmediate(undefined, { signal });
  }
  return Buffer.concat(pieces);
}

/** The files that differ. `filter` is more of `git diff`'s arguments. */
export async function changedFiles(
  { repo, signal }: Source,
  { from, to }: Range,
  ...filter: string[]
): Promise<string[]> {
  const names = await git(['diff', '--name-only', '--no-renames', '-z', from, to, ...filter], {
    repo,
    signal,
  });
  return names.split('\0').filter(Boolean);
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

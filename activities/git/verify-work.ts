import { RunFault } from '../../domain/failure';
import type { ChangeSummary } from '../../domain/run';
import { formatBytes } from '../../domain/text';
import { git, gitBytes, GitError, GitOutputTooLarge } from '../../integrations/git/command';
import type { Source } from './source';

export interface VerifiedWork {
  commit: string;
  patch: Buffer;
  changes: ChangeSummary;
}

const DIFF = ['diff', '--no-ext-diff', '--no-textconv', '--find-renames'];

/** Reads an untrusted bundle in the source's scratch repository, and works out for itself what it changes. */
export async function verifyWork(
  { repo, commit: base }: Source,
  bundle: Buffer,
  maxBytes: number,
  signal: AbortSignal,
): Promise<VerifiedWork> {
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
    await git(['merge-base', '--is-ancestor', base, commit], { repo });
    const patch = await gitBytes([...DIFF, '--binary', '--full-index', base, commit], {
      repo,
      maxBytes,
      signal,
    });
    return {
      commit,
      patch,
      changes: summarize(await git([...DIFF, '--shortstat', base, commit], { repo, signal })),
    };
  } catch (error) {
    if (error instanceof GitOutputTooLarge) throw tooLarge(maxBytes);
    if (error instanceof GitError)
      throw new RunFault('work_unreadable', `Git refused the agent's commits: ${error.message}`);
    throw error;
  }
}

export function tooLarge(maxBytes: number): RunFault {
  return new RunFault(
    'work_too_large',
    `The changes are larger than ${formatBytes(maxBytes)}, and were not kept`,
  );
}

function summarize(shortstat: string): ChangeSummary {
  const count = (noun: string): number => Number(new RegExp(`(\\d+) ${noun}`).exec(shortstat)?.[1] ?? 0);
  return { files: count('file'), additions: count('insertion'), deletions: count('deletion') };
}

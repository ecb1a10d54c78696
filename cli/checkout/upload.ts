import { Option } from '@commander-js/extra-typings';
import picomatch from 'picomatch';
import { MAX_SNAPSHOT_BYTES } from '../../domain/sandbox/limits';
import { counted, formatBytes } from '../../domain/common/text';
import { printable } from '../output';
import { collect } from '../parsers';
import type { Session } from '../session';
import { type CheckoutSnapshot, snapshotCheckout } from './snapshot';

const LISTED_FILES = 20;

export function includeOption(): Option<'--include <glob>', undefined, undefined, string[]> {
  return new Option(
    '--include <glob>',
    'upload these untracked files, though they usually hold secrets; repeat for more',
  ).argParser(collect);
}

/** Uploads the checkout, says what that included, and returns the snapshot's id. */
export async function uploadCheckout(
  { client, out }: Session,
  projectId: string,
  root: string,
  include: string[] = [],
): Promise<string> {
  const unmatched = new Set(include);
  const snapshot = snapshotCheckout(root, (path) => {
    const globs = include.filter(
      (glob) => glob && picomatch.isMatch(path, [glob, `**/${glob}`], { dot: true }),
    );
    for (const glob of globs) unmatched.delete(glob);
    return globs.length > 0;
  });
  const size = formatBytes(snapshot.pack.length);
  if (snapshot.pack.length > MAX_SNAPSHOT_BYTES) {
    throw new Error(
      `The checkout packs to ${size}, over the limit of ${formatBytes(MAX_SNAPSHOT_BYTES)}. Ignore large files, or use --ref.`,
    );
  }
  const { id } = await client.uploadSnapshot(projectId, snapshot.commit, snapshot.pack);
  out.note(describe(snapshot, size));
  if (snapshot.cutAt) {
    out.note(
      `The upload has only the latest ${counted(snapshot.cutAt, 'commit')}. With --ref, a run has all.`,
    );
  }
  if (snapshot.leftOut.length > 0) out.warn(describeLeftOut(snapshot));
  for (const glob of unmatched) {
    out.warn(
      `warning: --include ${glob} names no file that would be left out. Ignored files are never uploaded.`,
    );
  }
  for (const warning of snapshot.warnings) out.warn(`warning: ${warning}`);
  return id;
}

function describe({ head, uncommitted }: CheckoutSnapshot, size: string): string {
  const base = head ? `HEAD (${head.slice(0, 8)})` : 'a repository with no commits';
  if (uncommitted.length === 0) return `Uploaded ${base}, with no uncommitted changes (${size}).`;
  return list(
    `Uploaded ${base} and ${counted(uncommitted.length, 'uncommitted file')} (${size}):`,
    uncommitted,
  );
}

function describeLeftOut({ leftOut }: CheckoutSnapshot): string {
  return list(
    `Left out ${counted(leftOut.length, 'file')} that may hold secrets. To upload one, add --include <file>:`,
    leftOut,
  );
}

function list(heading: string, files: string[]): string {
  const rest = files.length - LISTED_FILES;
  return [
    heading,
    ...files.slice(0, LISTED_FILES).map((file) => `  ${printable(file)}`),
    ...(rest > 0 ? [`  and ${rest} more`] : []),
  ].join('\n');
}

import { MAX_SNAPSHOT_BYTES } from '../../domain/limits';
import { counted, formatBytes } from '../../domain/text';
import { inert } from '../output';
import type { Session } from '../session';
import { type CheckoutSnapshot, snapshotCheckout } from './snapshot';

const LISTED_FILES = 20;

/** Uploads the checkout, says what that included, and returns the snapshot's id. */
export async function uploadCheckout(
  { client, out }: Session,
  projectId: string,
  root: string,
): Promise<string> {
  const snapshot = snapshotCheckout(root);
  const size = formatBytes(snapshot.pack.length);
  if (snapshot.pack.length > MAX_SNAPSHOT_BYTES) {
    throw new Error(
      `The checkout packs to ${size}, over the limit of ${formatBytes(MAX_SNAPSHOT_BYTES)}. Ignore large files, or use --ref.`,
    );
  }
  const { id } = await client.uploadSnapshot(projectId, snapshot.commit, snapshot.pack);
  out.note(describe(snapshot, size));
  for (const warning of snapshot.warnings) out.warn(`warning: ${warning}`);
  return id;
}

function describe({ head, uncommitted }: CheckoutSnapshot, size: string): string {
  const base = head ? `HEAD (${head.slice(0, 8)})` : 'a repository with no commits';
  if (uncommitted.length === 0) return `Uploaded ${base}, with no uncommitted changes (${size}).`;
  const rest = uncommitted.length - LISTED_FILES;
  return [
    `Uploaded ${base} and ${counted(uncommitted.length, 'uncommitted file')} (${size}):`,
    ...uncommitted.slice(0, LISTED_FILES).map((change) => `  ${inert(change)}`),
    ...(rest > 0 ? [`  and ${rest} more`] : []),
  ].join('\n');
}

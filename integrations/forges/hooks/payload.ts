import { z } from 'zod';
import { validate } from '../../../domain/common/refusal';
import type { Ignored, Push } from '../../../domain/trigger/git-event';

/** Reaches git as an argument. A repository may name its objects by SHA-1 or SHA-256. */
export const Sha = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/, 'must be a commit id');

const PushPayload = z.object({ ref: z.string(), before: Sha, after: Sha });

export function ignored(what: string): Ignored {
  return { event: 'ignored', what };
}

/** The same on all three forges. */
export function readPush(payload: unknown): Push | Ignored {
  const { ref, before, after } = validate(PushPayload, payload);
  const [, branch] = /^refs\/heads\/(.+)$/.exec(ref) ?? [];
  const isNone = (sha: string): boolean => /^0+$/.test(sha);
  if (!branch) return ignored(`Push to ${ref}`);
  if (isNone(after)) return ignored(`Deletion of ${branch}`);
  return { event: 'push', branch, before: isNone(before) ? null : before, commit: after };
}

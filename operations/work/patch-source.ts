// One scratch repository for patches that were made on several origins.
import type { StoredRun } from '../../domain/run/stored';
import type { Patch } from '../../domain/workflow/combination';
import { borrowObjects, markShallow, shallowCommits } from '../../integrations/git/repository';
import type { Services } from '../services';
import { sourcedOf } from './repository';
import { openSource, type Source } from './source';

export interface PatchSource extends Source {
  /** The same repository, with the origin and the base that the patch was made on. */
  seenFrom(patch: Patch): Source;
}

/** `commits` are on the run's own origin. */
export async function openPatches(
  services: Services,
  stored: StoredRun,
  patches: Patch[],
  signal: AbortSignal,
  commits: string[],
): Promise<PatchSource> {
  const run = await sourcedOf(services.db, stored);
  const madeOn = (origin: string | null): string[] =>
    patches.filter((patch) => patch.origin === origin).map(({ to }) => to);
  const source = await openSource(services, run, signal, [...commits, ...madeOn(run.originCommit)]);
  const lenders = new Map([[source.origin, source]]);
  const close = async (): Promise<void> => {
    for (const lender of lenders.values()) await lender[Symbol.asyncDispose]();
  };

  try {
    for (const { origin } of patches) {
      if (lenders.has(origin)) continue;
      const lender = await openSource(services, { ...run, originCommit: origin }, signal, madeOn(origin));
      lenders.set(origin, lender);
      await borrowObjects(source.repo, lender.repo);
      await markShallow(source.repo, await shallowCommits(lender.repo));
      for (const [oid, blob] of lender.lfsBlobs) source.lfsBlobs.set(oid, blob);
    }
  } catch (error) {
    await close();
    throw error;
  }
  return {
    ...source,
    seenFrom: ({ origin }) => ({ ...(lenders.get(origin) ?? source), repo: source.repo }),
    [Symbol.asyncDispose]: close,
  };
}

// Finds where a root run begins on its remote, and has the mirror fetch that.
import { CommitId } from '../../domain/common/shapes';
import { RunFault } from '../../domain/run/failure';
import type { SourcedRun } from '../../domain/run/stored';
import type { Branch, Tag, Upstream } from '../../domain/run/upstream';
import { listRefs, refuseMissingRef, type RemoteRef } from '../../integrations/git/remote';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { loadRun } from '../../store/runs';
import { type Beginning, findUpstream, findUpstreamAt, pinBeginning } from '../../store/upstreams';
import { projectRemote } from '../projects/remote';
import type { Services } from '../services';
import { findMirror, mirrorWith } from './mirror';
import { rootOf } from './repository';
import { askAfresh } from './sharing';
import { digestOf, keepTags } from './tags';

type Found = Beginning & { tags?: Tag[] };

const UNKNOWN: Upstream = { branch: null, base: null, tags: null };

export async function mirrorBeginning(
  services: Services,
  run: SourcedRun,
  signal: AbortSignal,
): Promise<Beginning & { mirror: string }> {
  const { db, settings } = services;
  const { projectId, spec, rootRunId, originCommit } = run;
  const stored = originCommit ? await findUpstreamAt(db, rootRunId, originCommit) : undefined;
  const isPinned = originCommit && stored;
  const found: Found = isPinned
    ? { origin: originCommit, upstream: stored }
    : await lookUp(services, await rootOf(db, run), signal);
  const { origin, upstream } = isPinned ? found : await pinBeginning(db, rootRunId, found);

  const { base } = upstream;
  // The remote is asked for only when needed, so that finished work can be kept after its credential has gone.
  const mirrorOf = async (commit: string): Promise<string> =>
    (await findMirror(settings.home, projectId, spec.repoUrl, commit)) ??
    mirrorWith(projectId, await projectRemote(services, run, spec), commit, signal, base?.name);
  const mirror = await mirrorOf(origin);
  const hasBase = !base || base.commit === origin || (await mirrorOf(base.commit).catch(unlessGone));
  if (found.tags) await keepTags(mirror, found.upstream.tags, found.tags);
  return { origin, upstream: hasBase ? upstream : { ...upstream, base: null }, mirror };
}

/** A forced push may have taken the base's commit from the remote before this worker fetched it. */
function unlessGone(error: unknown): undefined {
  if (error instanceof RunFault && error.failure.code === 'branch_missing') return undefined;
  throw error;
}

/** A replay or a follow-up keeps its commit, and sees the base and the tags as they are now. */
async function lookUp(services: Services, root: SourcedRun, signal: AbortSignal): Promise<Found> {
  const { db, settings } = services;
  const { spec, projectId } = root;
  const known = root.originCommit ?? CommitId.safeParse(spec.ref).data;
  const earlier = known ? await earlierUpstream(db, root, known) : undefined;
  const baseName = root.input.revision?.base ?? earlier?.base?.name ?? spec.baseBranch;
  const wanted = spec.ref ?? spec.baseBranch;

  try {
    const remote = await projectRemote(services, root, spec);
    const names = [baseName, wanted];
    const list = (shared: AbortSignal): ReturnType<typeof listRefs> => listRefs(remote, names, shared);
    const { found, tags } = await askAfresh([projectId, remote, names], list, signal);
    const [base, began] = found;
    const origin = known ?? began?.commit ?? (await refuseMissingRef(remote, wanted, signal));
    const branch = known ? earlier?.branch : branchOf(began)?.name;
    const upstream = { branch: branch ?? null, base: branchOf(base), tags: digestOf(tags) };
    const isOnOtherBranch = upstream.branch !== null && upstream.branch !== upstream.base?.name;
    const staysOffBase = known ? earlier?.staysOffBase : isOnOtherBranch && !root.input.revision;
    return { origin, upstream: { ...upstream, staysOffBase }, tags };
  } catch (error) {
    if (!(error instanceof RunFault) || !known) throw error;
    if (!(await findMirror(settings.home, projectId, spec.repoUrl, known))) throw error;
    const result = earlier ? 'are as the earlier run saw them' : 'are missing';
    const text = `The base branch and the tags ${result}. ${error.reason}`;
    await appendOnce(db, root.id, 'upstream', [{ type: 'notice', text }]);
    return { origin: known, upstream: earlier ?? UNKNOWN };
  }
}

async function earlierUpstream(db: Db, root: SourcedRun, origin: string): Promise<Upstream | undefined> {
  const id = root.replayOfRunId ?? root.followUpOfRunId ?? root.input.shell?.runId;
  const earlier = id ? await loadRun(db, id) : undefined;
  return earlier?.originCommit === origin ? findUpstream(db, earlier.rootRunId) : undefined;
}

function branchOf(ref: RemoteRef | undefined): Branch | null {
  const name = /^refs\/heads\/(.+)/.exec(ref?.name ?? '')?.[1];
  return ref && name ? { name, commit: ref.commit } : null;
}

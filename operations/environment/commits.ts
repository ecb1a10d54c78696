// Reads a project's commits outside a run. The API may have a machine of its own, where no worker keeps a mirror.
import { awakeTimeout } from '../../domain/common/awake-time';
import { conflict, invalid, Refusal } from '../../domain/common/refusal';
import { CommitId, type Scope } from '../../domain/common/shapes';
import { InvalidFile } from '../../domain/environment/config';
import type { Project } from '../../domain/project/project';
import { RunFault } from '../../domain/run/failure';
import { setSecretNamedIn } from '../../domain/run/next-steps';
import type { SourceSpec } from '../../domain/run/spec';
import type { RepoFiles } from '../../domain/sandbox/repo-files';
import { inProject } from '../../domain/secret/limits';
import {
  isCommitMissing,
  noSuchCommit,
  type Remote,
  remoteGit,
  resolveRef,
} from '../../integrations/git/remote';
import { initRepository, unpackSnapshot } from '../../integrations/git/repository';
import { scratchFolder } from '../../integrations/scratch';
import { readSnapshotPack } from '../../store/snapshots';
import { projectRemote } from '../projects/remote';
import type { Services } from '../services';
import { checkReferences } from '../tasks/save';
import { findMirror } from '../work/mirror';
import { repoFiles } from '../work/repo-files';
import { listFiles } from '../work/source';

const READ_TIMEOUT_MS = 120_000;

/** The same request may be granted once the remote answers. */
export class RemoteIsDown extends Refusal {}

export function isLastingRefusal(error: unknown): error is Refusal {
  return error instanceof Refusal && !(error instanceof RemoteIsDown);
}

export interface Commit {
  id: string;
  files: RepoFiles;
}

export type Start = Partial<Pick<SourceSpec, 'ref' | 'snapshotId'>>;

/** Where a run would begin, and where its settings would be read. Each is fetched when it is first asked for. */
export interface StartCommits {
  origin: () => Promise<Commit>;
  /** Undefined if the remote has no base branch. */
  trusted: () => Promise<Commit | undefined>;
}

/** A `ref` may be an agent's branch or a stranger's pull request. An upload is a member's own. */
export function trustsOrigin({ ref, snapshotId }: Start): boolean {
  return !ref || Boolean(snapshotId);
}

/** Undefined if the remote has no such branch, which need not stop work on another. */
export async function baseHead(
  remote: Remote,
  baseBranch: string | null,
  signal: AbortSignal,
): Promise<string | undefined> {
  try {
    return (await resolveRef(remote, baseBranch, signal)).commit;
  } catch (error) {
    if (error instanceof RunFault && error.failure.code === 'branch_missing') return undefined;
    throw error;
  }
}

export async function readCommit(repo: string, id: string, signal: AbortSignal): Promise<Commit> {
  return { id, files: repoFiles({ repo, signal }, await listFiles({ repo, signal }, id)) };
}

/** The files can be read until `use` returns. What would fail a run refuses the request. */
export async function withStartCommits<Result>(
  services: Services,
  scope: Scope,
  project: Project,
  start: Start,
  use: (commits: StartCommits) => Promise<Result>,
): Promise<Result> {
  const { db, settings } = services;
  const { ref = null, snapshotId = null } = start;
  await checkReferences(db, scope, project.id, { snapshotId, attachmentIds: [] });
  const signal = awakeTimeout(READ_TIMEOUT_MS);
  await using scratch = await scratchFolder(settings.home);
  const remote = (): Promise<Remote> => projectRemote(services, inProject(scope, project), project);

  const fetch = async (id: string): Promise<Commit> => {
    const mirror = await findMirror(settings.home, project.id, project.repoUrl, id);
    if (!mirror) await fetchWithoutHistory(scratch.path, await remote(), id, signal);
    return readCommit(mirror ?? scratch.path, id, signal);
  };
  const open = async (): Promise<Commit> => {
    if (snapshotId) {
      const { commit, pack } = await readSnapshotPack(db, scope, snapshotId);
      await unpackSnapshot(scratch.path, commit, pack);
      return readCommit(scratch.path, commit, signal);
    }
    return fetch(
      CommitId.safeParse(ref).data ??
        (await resolveRef(await remote(), ref ?? project.baseBranch, signal)).commit,
    );
  };
  let opened: Promise<Commit> | undefined;
  const origin = (): Promise<Commit> => (opened ??= open());
  const trusted = async (): Promise<Commit | undefined> => {
    if (trustsOrigin(start)) return origin();
    const head = await baseHead(await remote(), project.baseBranch, signal);
    return head === undefined ? undefined : fetch(head);
  };

  try {
    return await use({ origin, trusted });
  } catch (error) {
    if (signal.aborted) {
      throw new RemoteIsDown(
        'conflict',
        `${project.repoUrl} could not be read within ${READ_TIMEOUT_MS / 1000} s.`,
      );
    }
    throw asRefusal(error, start);
  }
}

async function fetchWithoutHistory(
  repo: string,
  remote: Remote,
  commit: string,
  signal: AbortSignal,
): Promise<void> {
  initRepository(repo);
  const fetch = ['fetch', '--quiet', '--no-tags', '--no-auto-gc', '--depth=1', '--', remote.url, commit];
  await remoteGit(remote, fetch, { repo, signal }).catch((error: unknown) => {
    throw isCommitMissing(error) ? noSuchCommit(remote, commit) : error;
  });
}

function asRefusal(error: unknown, { ref }: Start): unknown {
  if (error instanceof InvalidFile) return new Refusal('invalid', error.message, error.errors);
  if (!(error instanceof RunFault)) return error;
  if (ref && error.failure.code === 'branch_missing') return invalid('ref', error.reason);
  if (error.failure.code === 'repo_unreachable') return new RemoteIsDown('conflict', error.message);
  return conflict(error.message).withSteps(...setSecretNamedIn(error.message));
}

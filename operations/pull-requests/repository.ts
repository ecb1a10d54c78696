import type { Project } from '../../domain/project/project';
import type { FollowedPullRequest } from '../../domain/pull-request/followed';
import type { Forge } from '../../integrations/forges/forge';
import type { Remote } from '../../integrations/git/remote';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';

/** A project's repository, for one look at its pull requests. */
export interface Repository {
  services: Services;
  project: Project;
  forge: Forge;
  remote: Remote;
  signal: AbortSignal;
}

/** Runtree itself, acting on a moved base. The key makes it safe to ask again after a crash. */
export function movedBase(
  { workspaceId, number, base }: FollowedPullRequest,
  idempotencyKey: string,
): Requester {
  return {
    ...{ workspaceId, userId: null, role: 'member', isInstallAdmin: false },
    name: 'Runtree',
    channel: 'git',
    idempotencyKey,
    origin: { kind: 'git', context: { trigger: `${base} moved`, event: 'base_moved', pullRequest: number } },
  };
}

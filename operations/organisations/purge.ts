// Removes what deleted workspaces held. Other loops then find their schedules, volumes and cached setups ownerless.
import { HOUR_MS } from '../../domain/common/duration';
import { Id } from '../../domain/common/shapes';
import { tryEach } from '../../domain/common/try-each';
import { filterUnknownProjects } from '../../store/deleted-workspaces';
import {
  type DeletedWorkspace,
  purgeConnections,
  purgeRest,
  purgeRuns,
  selectDeletedWorkspaces,
  selectLastFinishedRuns,
} from '../../store/workspace-purge';
import type { Services } from '../services';
import { removeWebhooksOf } from '../triggers/webhooks';
import { listMirroredProjects, removeMirrorsOf } from '../work/mirror';

const RUNS_TO_ASK_ABOUT = 50;
/** For a forge that is down, and for a workflow whose engine has gone. */
const MAX_WAIT_MS = HOUR_MS;

export async function purgeDeletedWorkspaces(services: Services, signal: AbortSignal): Promise<void> {
  const workspaces = await selectDeletedWorkspaces(services.db);
  await tryEach(workspaces, (workspace) => purge(services, workspace, signal), { signal });
}

async function purge(services: Services, workspace: DeletedWorkspace, signal: AbortSignal): Promise<void> {
  const { db, log } = services;
  const { workspaceId, deletedAt } = workspace;
  const mayWait = Date.now() - deletedAt.getTime() < MAX_WAIT_MS;

  await purgeConnections(db, workspaceId, signal);
  const webhooksLeft = await removeWebhooksOf(services, workspace);
  if (mayWait && (await isStillTidying(services, workspaceId))) return;
  await purgeRuns(db, workspaceId, signal);
  // The next try needs the project's token.
  if (mayWait && webhooksLeft > 0) return;
  await purgeRest(db, workspaceId, signal);
  log.info({ workspaceId, webhooksLeft }, 'Removed a deleted workspace');
}

/** Each worker and each API has mirrors of its own. */
export async function removeOwnerlessMirrors({ db, settings: { home } }: Services): Promise<void> {
  const mirrored = (await listMirroredProjects(home)).filter((name) => Id.safeParse(name).success);
  if (mirrored.length === 0) return;
  for (const projectId of await filterUnknownProjects(db, mirrored)) await removeMirrorsOf(home, projectId);
}

/** A run's workflow goes on for a moment after the run has ended, and needs its row until then. */
async function isStillTidying({ db, temporal }: Services, workspaceId: string): Promise<boolean> {
  const ids = await selectLastFinishedRuns(db, workspaceId, RUNS_TO_ASK_ABOUT);
  return (await Promise.all(ids.map((id) => temporal.stateOf(id)))).includes('open');
}

// Removes what deleted workspaces held. Other loops then find their schedules, volumes and cached setups ownerless.
import { Id } from '../../domain/common/shapes';
import { filterUnknownProjects } from '../../store/deleted-workspaces';
import {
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

export async function purgeDeletedWorkspaces(services: Services, signal: AbortSignal): Promise<void> {
  const { db, log } = services;
  for (const workspaceId of await selectDeletedWorkspaces(db)) {
    try {
      await removeWebhooksOf(services, { workspaceId });
      await purgeConnections(db, workspaceId, signal);
      if (await isStillTidying(services, workspaceId)) continue;
      await purgeRuns(db, workspaceId, signal);
      await purgeRest(db, workspaceId, signal);
      log.info({ workspaceId }, 'Removed a deleted workspace');
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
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

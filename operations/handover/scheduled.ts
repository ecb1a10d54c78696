// A schedule that hands over the issues with a label.
import { agentFor } from '../../domain/batch/item-agent';
import { readyAt } from '../../domain/batch/ready-by';
import type { BatchInput, ScheduledBatch } from '../../domain/batch/request';
import { invalid } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { locateForge } from '../../domain/forge/location';
import type { Run } from '../../domain/run/run';
import type { Declined } from '../../domain/trigger/delivery';
import type { AgentOverrides } from '../../domain/workflow/saved';
import type { Db } from '../../store/database';
import { findDelivery } from '../../store/deliveries';
import { loadProfiles } from '../../store/profiles';
import { readProject } from '../../store/projects';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { readStart } from './read-backlog';
import { NothingToDo, startBatch } from './start';

interface Schedule extends Scope {
  batch: ScheduledBatch;
  overrides: AgentOverrides;
  timezone: string;
}

/** Refuses now what would otherwise fail in the night. */
export async function checkScheduledBatch(
  services: Services,
  schedule: Schedule,
  projectIds: string[],
): Promise<void> {
  const { batch, overrides, timezone } = schedule;
  if (batch.readyBy) readyAt(batch.readyBy, timezone, Date.now());
  agentFor(
    { own: {}, path: ['overrides'], prompt: '' },
    overrides,
    await loadProfiles(services.db, schedule),
  );
  for (const projectId of projectIds) {
    const project = await readProject(services.db, schedule, projectId);
    if (!locateForge(project)) {
      throw invalid('projectIds', `the project ${project.name} has no forge to read issues from`);
    }
    await readStart(services, schedule, project, inputOf(schedule, projectId));
  }
}

export function startScheduledBatch(
  services: Services,
  requester: Requester,
  schedule: Schedule,
  projectId: string,
): Promise<Run | Declined> {
  // Another process may have found no issue a moment ago, and have logged the delivery as declined.
  const refuseIfHandled = async (tx: Db): Promise<void> => {
    const delivery = await findDelivery(tx, String(requester.origin?.context.deliveryId));
    if (delivery?.status !== 'pending') throw new NothingToDo('conflict', 'It has been handled already.');
  };
  return startBatch(services, requester, inputOf(schedule, projectId), refuseIfHandled).catch(
    (error: unknown) => {
      if (error instanceof NothingToDo) return { declined: error.message };
      throw error;
    },
  );
}

function inputOf({ batch, overrides, timezone }: Schedule, projectId: string): BatchInput {
  return { ...batch, ...overrides, timezone, projectId };
}

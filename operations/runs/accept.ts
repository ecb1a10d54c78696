import { hash } from 'node:crypto';
import { refuseIfArchived } from '../../domain/common/archiving';
import { conflict, type Refusal } from '../../domain/common/refusal';
import type { Actor, Scope } from '../../domain/common/shapes';
import type { Handover } from '../../domain/forge/issue';
import type { Project } from '../../domain/project/project';
import type { MessageDraft } from '../../domain/run/message';
import { engineQueue } from '../../domain/run/orchestration';
import type { Run } from '../../domain/run/run';
import type { RunSpec } from '../../domain/run/spec';
import type { StoredRun } from '../../domain/run/stored';
import type { Task } from '../../domain/task/task';
import { type Db, lockName } from '../../store/database';
import { insertMessage } from '../../store/messages';
import { readProject } from '../../store/projects';
import { findRunByKey, type PlannedRun, readRun } from '../../store/runs';
import { noteHandover } from '../issues/handover';
import { admitRoot } from '../policy/admit';
import { refuseUnusableSecrets } from '../secrets/objections';
import type { Services } from '../services';
import { createRun } from './lifecycle';
import { addPlaces } from './queue';
import { handOutSlots } from './slots';
import { tellTemporal } from './tell-temporal';
import { executorOf } from './types';

/** Who asks for a run, and how. */
export interface Requester extends Actor {
  channel: string;
  idempotencyKey?: string;
  /** For a trigger or a chat: the run's trigger kind, and more for its context. */
  origin?: { kind: Run['triggerKind']; context: Record<string, unknown> };
  /** For an event that hands the run's issue over. */
  handover?: Handover;
  /** For a trigger that has one. It outranks the task's or the workflow's. */
  priority?: Run['priority'];
  /** For a message that becomes a follow-up. */
  message?: MessageDraft;
}

export type PlannedRoot = PlannedRun & {
  /** Gives the new root its first children, in the same transaction. */
  fill?: (run: StoredRun) => Promise<void>;
  /** The requester only reviews or publishes the work, and so may still approve it. */
  keepsStarters?: boolean;
};

/**
 * Records a run in one transaction, with whatever `plan` writes, and only then tells Temporal.
 * `request` says what was asked, so that a repeated key can be told from a reused one.
 */
export async function acceptRun(
  services: Services,
  requester: Requester,
  request: unknown,
  plan: (tx: Db) => Promise<PlannedRoot>,
): Promise<Run> {
  const { idempotencyKey, origin, handover, message } = requester;
  const triggerKind = origin?.kind ?? 'manual';

  const run = await services.db.$transaction(async (tx) => {
    if (idempotencyKey) await lockKey(tx, requester, idempotencyKey);
    const earlier = await findAccepted(tx, requester, request);
    if (earlier) return earlier;
    const { fill, keepsStarters, ...planned } = await plan(tx);
    await refuseUnusableSecrets(tx, requester, planned);
    const created = await createRun(tx, requester, {
      ...planned,
      ...(handover && { input: { ...planned.input, handover } }),
      ...(idempotencyKey && { idempotencyKey, requestHash: hashOf(request) }),
      priority: requester.priority ?? planned.priority,
      isUnattended: triggerKind !== 'manual' && !message,
      triggerKind,
      triggerContext: { channel: requester.channel, actor: requester.name, ...origin?.context },
    });
    await admitRoot(tx, requester, created, keepsStarters);
    if (message) await insertMessage(tx, created, { ...message, kind: 'follow_up' });
    await fill?.(created);
    return readRun(tx, requester, created.id);
  });

  if (run.status === 'queued') {
    services.log.info({ runId: run.id, triggerKind: run.triggerKind }, 'Run accepted');
    await tellTemporal(services, run.id, start(services, requester, run));
    if ('issue' in run.spec && run.spec.issue) await noteHandover(services, run.id);
  }
  return run;
}

/** The run that the same request has started before, under the same key. */
export async function findAccepted(db: Db, requester: Requester, request: unknown): Promise<Run | undefined> {
  const earlier = requester.idempotencyKey && (await findRunByKey(db, requester, requester.idempotencyKey));
  if (!earlier) return undefined;
  if (earlier.requestHash !== hashOf(request)) throw keyReused();
  return earlier.run;
}

export function hashOf(request: unknown): string {
  return hash('sha256', JSON.stringify(request));
}

/** Requests with the same Idempotency-Key take turns. */
export function lockKey(tx: Db, { workspaceId }: Actor, key: string): Promise<void> {
  return lockName(tx, `request:${workspaceId}:${key}`);
}

export function keyReused(): Refusal {
  return conflict('This Idempotency-Key was used for a different request. Send a new key.');
}

/** A slot that is free now saves the workflow the step of asking for one. A run that gets none is told its place. */
async function start(services: Services, scope: Scope, run: Run): Promise<void> {
  const executor = executorOf(run);
  const engine = executor === 'agentRun' ? await handOutSlots(services, run.id) : undefined;
  await services.temporal.start({
    ...run,
    executor,
    slotQueue: engine && engineQueue(services.installId, engine),
  });
  if (executor === 'agentRun' && !engine) await addPlaces(services.db, scope, [run]);
}

/** The next attempt of a task that the transaction has locked. */
export async function nextAttempt(
  tx: Db,
  actor: Actor,
  task: Task,
  specFor: (project: Project) => RunSpec,
): Promise<PlannedRun> {
  const project = await readProject(tx, actor, task.projectId);
  refuseIfArchived('project', project);
  refuseIfArchived('task', task);
  refuseIfNode(task);
  return {
    kind: 'agent',
    projectId: project.id,
    taskId: task.id,
    priority: task.priority,
    attempt: task.attempt + 1,
    spec: specFor(project),
  };
}

export function refuseIfNode({ workflowRunId }: Task): void {
  if (workflowRunId) {
    throw conflict(
      `This task is a node of the workflow run ${workflowRunId}. Replay one of its runs instead.`,
    );
  }
}

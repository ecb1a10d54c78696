import type Docker from 'dockerode';
import type { EventDraft } from '../../domain/run/event';
import type { Entry } from '../containers/archive';
import { checkLimits } from '../containers/create';
import { ignore, NOT_MODIFIED, WARM_LABEL } from '../containers/engine';
import { ensurePart } from '../containers/parts';
import { type RunContext, sandboxOf } from '../context';
import type { SandboxPlan } from './plan';

export interface ProvidedContainer {
  found: Docker.ContainerInspectInfo;
  isWarm: boolean;
  /** To be sent after the rest of the job. */
  entries: Entry[];
  events: EventDraft[];
}

/**
 * A started container whose runner waits for its job: a warm one if it can be. A warm one mounts nothing of any
 * project, so it is sent the history that a cold one gets as a part. `existing` is what an earlier try has left.
 */
export async function provideContainer(
  context: RunContext,
  { shape, volume: { parts, inlineHistory } }: SandboxPlan,
  existing: Docker.ContainerInspectInfo | undefined,
): Promise<ProvidedContainer> {
  const { gateway, run, signal } = context;
  const sandbox = sandboxOf(context, run);
  const mayBeWarm = !shape.loopbackOf && (parts.length === 0 || inlineHistory !== undefined);
  const [hasClaim] = await Promise.all([
    mayBeWarm && (existing ? isWarm(existing) : sandbox.claimWarm(shape)),
    gateway.ensureRunning(),
  ]);
  const history = hasClaim ? [] : await Promise.all(parts.map((part) => ensurePart(context, part, signal)));

  signal.throwIfAborted();
  const found = await sandbox.create({ ...shape, parts: [...shape.parts, ...history] });
  const events = checkLimits(found.HostConfig);
  if (found.State.Status === 'created') await sandbox.container.start().catch(ignore(NOT_MODIFIED));
  return { found, isWarm: isWarm(found), entries: hasClaim ? (inlineHistory ?? []) : [], events };
}

function isWarm({ Config }: Docker.ContainerInspectInfo): boolean {
  return WARM_LABEL in Config.Labels;
}

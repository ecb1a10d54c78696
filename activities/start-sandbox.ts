import { sanitize } from '../domain/event';
import { RunFault } from '../domain/failure';
import type { Grant } from '../domain/sandbox';
import type { SandboxSpec } from '../domain/spec';
import { WORK } from '../images/layout';
import { activateRun } from '../operations/lifecycle';
import { revealSecret, workspaceRedactor } from '../operations/secrets';
import { appendOnce } from '../store/events';
import { recordContainer } from '../store/run-state';
import { lockRun } from '../store/runs';
import { agents } from './agents';
import { upload } from './containers/archive';
import { ignore, inspect, NOT_MODIFIED } from './containers/engine';
import { DEFAULT_IMAGE, requireImage } from './containers/image';
import { sandboxOf, type SandboxRun, type WorkerContext } from './context';
import { openSource } from './git/source';
import { prepareWorkVolume } from './work-volume';

/** Brings a run's container to the point where it has been started, from wherever an earlier try stopped. */
export async function startSandbox(
  context: WorkerContext,
  runId: string,
  signal: AbortSignal,
): Promise<void> {
  const { db, engine, gateway } = context;
  const run = await db.$transaction(async (tx) => {
    const locked = await lockRun<SandboxSpec>(tx, runId);
    if (locked.status === 'queued') await activateRun(tx, locked, 'running');
    return locked;
  });
  if (run.finishedAt) return;

  const sandbox = sandboxOf(context, runId);
  const existing = await inspect(sandbox.container);
  // Starting a container that has exited would run it again.
  if (existing && existing.State.Status !== 'created') return;
  if (!existing && run.containerId) throw containerLost();

  const image = run.spec.image ?? DEFAULT_IMAGE;
  const model = await modelAccess(context, run);
  const redact = await workspaceRedactor(context, run);
  await requireImage(engine.docker, image);
  await using source = await openSource(context, run, signal, [run.baseCommit, run.spec.merge?.commit]);
  const { entries, events } = await prepareWorkVolume(context, run, source);

  await gateway.ensureRunning();
  signal.throwIfAborted();
  await sandbox.create(image, run.spec.limits);
  await recordContainer(db, runId, { containerId: (await sandbox.container.inspect()).Id, image });
  await appendOnce(
    db,
    runId,
    'prepared',
    events.map((event) => sanitize(event, redact)),
  );
  await Promise.all([gateway.grant(runId, model), upload(sandbox.container, WORK, entries)]);

  signal.throwIfAborted();
  await sandbox.container.start().catch(ignore(NOT_MODIFIED));
}

export function containerLost(): RunFault {
  return new RunFault('container_lost', "The run's container was removed by something other than Runtree");
}

async function modelAccess(context: WorkerContext, run: SandboxRun): Promise<Grant['model']> {
  const { provider } = agents[run.spec.agent];
  if (!provider) return undefined;
  const { value, baseUrl } = await revealSecret(context, run, provider.secret);
  if (!/^[!-~]+$/.test(value)) {
    throw new RunFault(
      'auth',
      `The secret ${provider.secret} holds spaces, line breaks or other characters that no key has`,
    );
  }
  return {
    baseUrl: baseUrl ?? provider.baseUrl,
    key: value,
    keyHeader: provider.keyHeader,
    paths: provider.paths,
  };
}

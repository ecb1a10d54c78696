import { type EventDraft, sanitize } from '../../domain/run/event';
import { RunFault } from '../../domain/run/failure';
import { ofType } from '../../domain/run/stored';
import { WORK } from '../../images/layout';
import { readLinkedIssue } from '../../operations/issues/read-issue';
import { activateRun } from '../../operations/runs/lifecycle';
import { workspaceRedactor } from '../../operations/secrets/secrets';
import { listFiles, openSource } from '../../operations/work/source';
import { appendNext, appendOnce } from '../../store/events';
import { recordContainer } from '../../store/run-state';
import { lockRun } from '../../store/runs';
import { markUnpriced } from '../../store/spending';
import { upload } from '../containers/archive';
import { checkLimits } from '../containers/create';
import { ignore, inspect, NOT_MODIFIED } from '../containers/engine';
import { chooseImage, DEFAULT_IMAGE } from '../containers/image';
import { ensureImage } from '../containers/image-supply';
import { sandboxOf, type RunContext, type WorkerContext } from '../context';
import { credentialOf, grantFor } from '../preparation/access';
import { startServices } from '../preparation/services';
import { editionFor, setupCacheFor } from '../preparation/setup-cache';
import { prepareWorkVolume } from '../preparation/work-volume';

/** Brings a run's container to the point where it has been started, from wherever an earlier try stopped. */
export async function startSandbox(
  context: WorkerContext,
  runId: string,
  signal: AbortSignal,
): Promise<void> {
  const { db, gateway } = context;
  const run = await db.$transaction(async (tx) => {
    const locked = ofType(await lockRun(tx, runId), 'sandbox');
    if (locked.status === 'queued') await activateRun(tx, locked, 'running');
    return locked;
  });
  if (run.finishedAt) return;

  const sandbox = sandboxOf(context, runId);
  const existing = await inspect(sandbox.container);
  // Starting a container that has exited would run it again.
  if (existing && existing.State.Status !== 'created') return;
  if (!existing && run.containerId) throw containerLost();

  const credential = await credentialOf(context, run);
  const redact = await workspaceRedactor(context, run);
  const issue = await readLinkedIssue(context, run);
  const unfinished = run.input.recovery?.commit;
  await using source = await openSource(context, run, signal, [
    run.baseCommit,
    unfinished,
    run.spec.merge?.commit,
  ]);
  const commit = unfinished ?? run.baseCommit ?? source.origin;

  const files = await listFiles(source, commit);
  const paths = files.map(({ path }) => path);
  const { image, reason, hosts, setup: guessedSetup } = chooseImage(run.spec.image, paths);
  const edition = await editionFor(context, run);
  const { entries, events, setup } = await prepareWorkVolume(context, run, {
    source,
    commit,
    files,
    credential,
    issue,
    guessedSetup,
  });
  const step = { ...context, run, redact, signal };
  await supplyImages(step, image);
  await gateway.ensureRunning();
  const loopbackOf = await startServices(step);
  const grant = await grantFor(context, run, credential, hosts);

  signal.throwIfAborted();
  await sandbox.create(image, run.spec.limits, loopbackOf);
  const { Id: containerId, Image: imageId, HostConfig } = await sandbox.container.inspect();
  events.push(...checkLimits(HostConfig));
  await recordContainer(db, runId, { containerId, image, imageReason: reason });
  if (credential && !grant.model) {
    await db.$transaction(async (tx) => markUnpriced(tx, await lockRun(tx, runId)));
  }
  const chosen: EventDraft = {
    type: 'lifecycle',
    text: `Using the image ${image}: ${reason}`,
    data: { image },
  };
  const prepared = [chosen, ...events].map((event) => sanitize(event, redact));
  await appendOnce(db, runId, 'prepared', prepared);
  const setupCache = await setupCacheFor(context, run, setup, { imageId, edition });
  await Promise.all([
    gateway.grant(runId, { ...grant, setupCache }),
    upload(sandbox.container, WORK, entries),
  ]);

  signal.throwIfAborted();
  await sandbox.container.start().catch(ignore(NOT_MODIFIED));
  context.log.info({ runId, rootRunId: run.rootRunId, engine: run.engine, image }, 'Container started');
}

export function containerLost(): RunFault {
  return new RunFault('container_lost', "The run's container was removed by something other than Runtree");
}

async function supplyImages(context: RunContext, image: string): Promise<void> {
  const { db, run, redact, signal } = context;
  const progress = (text: string): Promise<void> =>
    appendNext(db, run.id, 'image', sanitize({ type: 'output', text, data: { stream: 'image' } }, redact));
  const serviceImages = Object.values(run.spec.services).map((service) => service.image);
  // The gateway runs in the default image, whichever the run uses.
  for (const tag of new Set([DEFAULT_IMAGE, image, ...serviceImages])) {
    await ensureImage(context, tag, progress, signal);
  }
}

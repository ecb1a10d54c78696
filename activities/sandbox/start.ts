import { type EventDraft, sanitize } from '../../domain/run/event';
import { RunFault } from '../../domain/run/failure';
import { ofType } from '../../domain/run/stored';
import { inTurn, sandboxId, type Turn, unfinishedCommit } from '../../domain/run/turn';
import { environmentOfRun } from '../../operations/environment/of-run';
import { readLinkedIssue } from '../../operations/issues/read-issue';
import { activateRun } from '../../operations/runs/lifecycle';
import { workspaceRedactor } from '../../operations/secrets/secrets';
import { repoFiles } from '../../operations/work/repo-files';
import { listFiles, openSource } from '../../operations/work/source';
import { appendOnce } from '../../store/events';
import { markInPrompt } from '../../store/messages';
import { recordContainer } from '../../store/run-state';
import { lockRun } from '../../store/runs';
import { markUnpriced } from '../../store/spending';
import { inspect } from '../containers/engine';
import { npmRegistry } from '../containers/image';
import { sandboxOf, type WorkerContext } from '../context';
import { credentialOf, grantFor } from '../preparation/access';
import { provideContainer } from '../preparation/container';
import { supplyImages } from '../preparation/images';
import { startServices } from '../preparation/services';
import { editionFor, setupCacheFor } from '../preparation/setup-cache';
import { prepareWorkVolume } from '../preparation/work-volume';
import { supplyTools } from '../tools/supply';

/** Brings a run's container to the point where it runs and has its job, from wherever an earlier try stopped. */
export async function startSandbox(context: WorkerContext, turn: Turn, signal: AbortSignal): Promise<void> {
  const { db, gateway } = context;
  const runId = turn.id;
  const stored = await db.$transaction(async (tx) => {
    const locked = ofType(await lockRun(tx, runId), 'sandbox');
    if (locked.status !== 'queued' || locked.turn !== turn.turn) return locked;
    await activateRun(tx, locked, 'running');
    await markInPrompt(tx, runId);
    return locked;
  });
  if (stored.finishedAt || stored.turn !== turn.turn) return;

  const sandbox = sandboxOf(context, turn);
  const existing = await inspect(sandbox.container);
  if (existing && (await sandbox.hasJob(existing))) return;
  if (!existing && stored.containerId) throw containerLost();

  const credential = await credentialOf(context, stored);
  const redact = await workspaceRedactor(context, stored);
  const issue = await readLinkedIssue(context, stored);
  const unfinished = unfinishedCommit(stored);
  await using source = await openSource(context, stored, signal, [
    stored.baseCommit,
    unfinished,
    stored.spec.merge?.commit,
  ]);
  const commit = unfinished ?? stored.baseCommit ?? source.origin;

  const files = await listFiles(source, commit);
  const {
    run,
    environment,
    registries,
    events: aboutSettings,
  } = await environmentOfRun(context, stored, {
    source,
    commit: { id: commit, files: repoFiles(source, files) },
    npmRegistry: npmRegistry(),
  });
  const step = { ...context, run, redact, signal };
  const { image, reason } = await supplyImages(step, environment);
  const tools = await supplyTools(step, {
    image,
    toolchains: environment.toolchains.value,
    browser: environment.browser.value,
  });
  const edition = await editionFor(context, run);
  const { entries, events, setup, ...history } = await prepareWorkVolume(context, run, {
    source,
    commit,
    files,
    credential,
    issue,
    environment,
    tools,
  });
  const loopbackOf = await startServices(step);
  const grant = await grantFor(context, run, credential, registries);

  signal.throwIfAborted();
  const shape = { image, limits: run.spec.limits, loopbackOf, parts: tools.parts };
  const container = await provideContainer(step, shape, history, existing);
  const { Id: containerId, Image: imageId } = container.found;
  await recordContainer(db, turn, { containerId, image, imageReason: reason });
  if (credential && !grant.model) {
    await db.$transaction(async (tx) => markUnpriced(tx, await lockRun(tx, runId)));
  }
  const chosen: EventDraft = {
    type: 'lifecycle',
    text: `Using the image ${image}: ${reason}`,
    data: { image, warm: container.isWarm },
  };
  const prepared = [chosen, ...aboutSettings, ...tools.events, ...events, ...container.events].map((event) =>
    sanitize(event, redact),
  );
  await appendOnce(db, runId, inTurn(turn, 'prepared'), prepared);
  const setupCache = await setupCacheFor(context, run, setup, { imageId, edition });
  await gateway.grant(sandboxId(turn), { ...grant, setupCache });

  signal.throwIfAborted();
  await sandbox.handOver([...entries, ...container.entries]);
  context.log.info({ runId, rootRunId: run.rootRunId, engine: run.engine, image }, 'Container started');
}

export function containerLost(): RunFault {
  return new RunFault('container_lost', "The run's container was removed by something other than Runtree");
}

import { type EventDraft, sanitize } from '../../domain/run/event';
import { RunFault } from '../../domain/run/failure';
import { ofType, type SandboxRun } from '../../domain/run/stored';
import { inTurn, sandboxId, type Turn, unfinishedCommit } from '../../domain/run/turn';
import { readLinkedIssue } from '../../operations/issues/read-issue';
import { activateRun } from '../../operations/runs/lifecycle';
import { workspaceRedactor } from '../../operations/secrets/secrets';
import { openSource } from '../../operations/work/source';
import { appendOnce } from '../../store/events';
import { markInPrompt } from '../../store/messages';
import { recordContainer } from '../../store/run-state';
import { lockRun } from '../../store/runs';
import { markUnpriced } from '../../store/spending';
import { inspect } from '../containers/engine';
import { type RunContext, sandboxOf, type WorkerContext } from '../context';
import { credentialOf } from '../preparation/access';
import { provideContainer, type ProvidedContainer } from '../preparation/container';
import { planSandbox, type SandboxPlan } from '../preparation/plan';
import { setupCacheFor } from '../preparation/setup-cache';

/** Brings a run's container to the point where it runs and has its job, from wherever an earlier try stopped. */
export async function startSandbox(context: WorkerContext, turn: Turn, signal: AbortSignal): Promise<void> {
  const run = await activate(context, turn);
  if (run.finishedAt || run.turn !== turn.turn) return;

  const sandbox = sandboxOf(context, turn);
  const [existing, redact] = await Promise.all([inspect(sandbox.container), workspaceRedactor(context, run)]);
  if (existing && (await sandbox.hasJob(existing))) return;
  if (!existing && run.containerId) throw containerLost();

  const credential = await credentialOf(context, run);
  const issue = await readLinkedIssue(context, run);
  const step = { ...context, run, redact, signal };
  const commits = [run.baseCommit, unfinishedCommit(run), run.spec.merge?.commit];
  await using source = await openSource(context, run, signal, commits);
  const plan = await planSandbox(step, source, { credential, issue });

  signal.throwIfAborted();
  const container = await provideContainer(step, plan, existing);
  await Promise.all([record(step, plan, container), grantAccess(context, plan, container)]);
  if (credential && !plan.grant.model) {
    await context.db.$transaction(async (tx) => markUnpriced(tx, await lockRun(tx, run.id)));
  }

  signal.throwIfAborted();
  await sandbox.handOver([...plan.volume.entries, ...container.entries]);
  const { id: runId, rootRunId, engine } = run;
  context.log.info({ runId, rootRunId, engine, image: plan.shape.image }, 'Container started');
}

export function containerLost(): RunFault {
  return new RunFault('container_lost', "The run's container was removed by something other than Runtree");
}

/** Returns the run as it was found. */
function activate({ db }: WorkerContext, { id, turn }: Turn): Promise<SandboxRun> {
  return db.$transaction(async (tx) => {
    const run = ofType(await lockRun(tx, id), 'sandbox');
    if (run.status !== 'queued' || run.turn !== turn) return run;
    await activateRun(tx, run, 'running');
    await markInPrompt(tx, id);
    return run;
  });
}

async function record(
  { db, run, redact }: RunContext,
  { shape: { image }, imageReason, events }: SandboxPlan,
  container: ProvidedContainer,
): Promise<void> {
  await recordContainer(db, run, { containerId: container.found.Id, image, imageReason });
  const chosen: EventDraft = {
    type: 'lifecycle',
    text: `Using the image ${image}: ${imageReason}`,
    data: { image, warm: container.isWarm },
  };
  const prepared = [chosen, ...events, ...container.events].map((event) => sanitize(event, redact));
  await appendOnce(db, run.id, inTurn(run, 'prepared'), prepared);
}

async function grantAccess(
  context: WorkerContext,
  { run, volume, grant, cacheTerms }: SandboxPlan,
  { found }: ProvidedContainer,
): Promise<void> {
  const setupCache = setupCacheFor(context, run, volume.setup, { ...cacheTerms, imageId: found.Image });
  await context.gateway.grant(sandboxId(run), { ...grant, setupCache });
}

import type { EventDraft } from '../domain/event';
import { RunFault } from '../domain/failure';
import type { Limits } from '../domain/limits';
import { type Redact, redactPatch } from '../domain/redaction';
import { describeChanges, type ChangeSummary } from '../domain/run';
import { MB } from '../domain/text';
import { BUNDLE_FILE } from '../images/layout';
import { scratchFolder } from '../integrations/scratch';
import { workspaceRedactor } from '../operations/secrets';
import { appendOnce } from '../store/events';
import { loadRun, type ScopedRun } from '../store/runs';
import { insertWork, type Work } from '../store/work';
import { type Download, download } from './containers/archive';
import { readDiagnostics } from './containers/log';
import type { Sandbox } from './containers/sandbox';
import { sandboxOf, type WorkerContext } from './context';
import { openSource } from './git/source';
import { tooLarge, verifyWork } from './git/verify-work';
import { containerLost } from './start-sandbox';

const COLLECTION_TIMEOUT_MS = 5 * 60_000;
const NO_CHANGES: ChangeSummary = { files: 0, additions: 0, deletions: 0 };

const SECRET_NOTICE =
  'The changes contain a secret of this workspace. The diff shows [redacted:…] in its place; replace the secret.';

/** Keeps what a stopped sandbox changed, however its run ended. */
export async function collectWork(
  context: WorkerContext,
  runId: string,
  cancellation: AbortSignal,
): Promise<void> {
  const run = await loadRun(context.db, runId);
  if (!run.containerId || !run.baseCommit || run.commit) return;

  const redact = await workspaceRedactor(context, run);
  const timeout = AbortSignal.timeout(COLLECTION_TIMEOUT_MS);
  try {
    const signal = AbortSignal.any([cancellation, timeout]);
    const bundle = await takeBundle(sandboxOf(context, runId), run.spec.limits, signal);
    if (bundle?.length) await keepChanges(context, run, bundle, redact, signal);
    else if (bundle) await keep(context, run, { commit: run.baseCommit, changes: NO_CHANGES }, []);
  } catch (error) {
    const fault = timeout.aborted
      ? new RunFault('work_unreadable', 'Saving the changes took too long')
      : error;
    if (!(fault instanceof RunFault)) throw fault;
    const redacted = new RunFault(fault.failure.code, redact(fault.reason));
    // The run may have failed for another reason already, and the loss must show beside that.
    await appendOnce(context.db, runId, 'collected', [{ type: 'error', text: redacted.message }]);
    throw redacted;
  }
}

/** Undefined if the agent never started. */
async function takeBundle(
  sandbox: Sandbox,
  limits: Limits,
  signal: AbortSignal,
): Promise<Buffer | undefined> {
  const maxBytes = limits.bundleMb * MB;
  const saved = await download(sandbox.container, BUNDLE_FILE, maxBytes);
  const bundle = saved === 'missing' ? await runCollector(sandbox, limits, signal) : saved;
  if (bundle === 'too_large') throw tooLarge(maxBytes);
  return bundle === 'missing' ? undefined : bundle;
}

async function runCollector(sandbox: Sandbox, limits: Limits, signal: AbortSignal): Promise<Download> {
  if (!(await sandbox.hasVolume())) throw containerLost();
  const { collector } = sandbox;
  await sandbox.createCollector(limits);
  await collector.start();
  const { StatusCode } = (await collector.wait({ abortSignal: signal })) as { StatusCode: number };
  if (StatusCode !== 0) {
    throw new RunFault(
      'work_unreadable',
      `The changes could not be saved: ${await readDiagnostics(collector)}`,
    );
  }
  return download(collector, BUNDLE_FILE, limits.bundleMb * MB);
}

async function keepChanges(
  context: WorkerContext,
  run: ScopedRun,
  bundle: Buffer,
  redact: Redact,
  signal: AbortSignal,
): Promise<void> {
  await using scratch = await scratchFolder(context.settings.home);
  const source = await openSource(context, run, scratch.path, signal);
  const { commit, changes, ...verified } = await verifyWork(
    source,
    bundle,
    run.spec.limits.bundleMb * MB,
    signal,
  );

  const patch = Buffer.from(redactPatch(verified.patch.toString('latin1'), redact), 'latin1');
  const notices: EventDraft[] = patch.equals(verified.patch) ? [] : [{ type: 'notice', text: SECRET_NOTICE }];
  await keep(context, run, { commit, changes, files: { bundle, patch } }, notices);
}

async function keep({ db }: WorkerContext, run: ScopedRun, work: Work, notices: EventDraft[]): Promise<void> {
  const { commit, changes } = work;
  await db.$transaction(async (tx) => {
    await insertWork(tx, run.id, work);
    await appendOnce(tx, run.id, 'collected', [
      { type: 'changes', text: describeChanges(changes), data: { commit, ...changes } },
      ...notices,
    ]);
  });
}

import { Readable } from 'node:stream';
import { awakeTimeout } from '../../domain/common/awake-time';
import { parseJson, storableJson } from '../../domain/common/json';
import { formatBytes, MB } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import { type ChangeSummary, describeChanges, NO_CHANGES } from '../../domain/run/run';
import { ofType, type SandboxRun, started } from '../../domain/run/stored';
import { inTurn, type Turn, unfinishedCommit } from '../../domain/run/turn';
import { MAX_OUTPUT_BYTES } from '../../domain/sandbox/limits';
import { MAX_CARRIED_BYTES } from '../../images/frames';
import { BUNDLE_FILE, OUTPUT_FILE } from '../../images/layout';
import { workspaceRedactor } from '../../operations/secrets/secrets';
import {
  importBundle,
  storeCommit,
  storeDiff,
  tooLarge,
  withConflictMarkers,
} from '../../operations/work/commits';
import { ownWork, unresolvedWithBase } from '../../operations/work/own-work';
import { openSource } from '../../operations/work/source';
import { appendOnce, readSandboxFacts } from '../../store/events';
import { recordCommit, recordOutput } from '../../store/run-state';
import { loadRun } from '../../store/runs';
import { findChanges } from '../../store/work';
import { download, downloadWith, type StreamedFile } from '../containers/archive';
import { type RunContext, sandboxOf, type WorkerContext } from '../context';
import { collectArtifacts } from './collect-artifacts';
import { collectLeftovers } from './collect-leftovers';
import { runCollector } from './collector';
import { blameDisk } from './full-disk';
import { keepConversation } from './keep-conversation';
import { RunMeter } from './metering';

type StoredWork = { commit: string; changes: ChangeSummary; redacted: boolean };

const COLLECTION_TIMEOUT_MS = 5 * 60_000;

const SECRET_NOTICE =
  'The changes contain a secret of this workspace. The diff shows [redacted:…] in its place; replace the secret.';

/** Keeps what a stopped sandbox changed and returned, however its run ended. */
export async function collectWork(
  context: WorkerContext,
  { id: runId, turn }: Turn,
  cancellation: AbortSignal,
): Promise<void> {
  const run = ofType(await loadRun(context.db, runId), 'sandbox');
  if (!run.containerId || run.turn !== turn) return;

  const redact = await workspaceRedactor(context, run);
  const timeout = awakeTimeout(COLLECTION_TIMEOUT_MS);
  const step = { ...context, run, redact, signal: AbortSignal.any([cancellation, timeout]) };
  // A call that was cut off as the container ended is charged a moment later.
  if (run.spec.agent !== 'command') await new RunMeter(step).storeJournal();
  try {
    await collectChanges(step);
  } catch (error) {
    const fault = timeout.aborted
      ? new RunFault('work_unreadable', 'Saving the changes took too long')
      : await blameDisk(context, error);
    if (!(fault instanceof RunFault)) throw fault;
    const redacted = new RunFault(fault.failure.code, redact(fault.reason), fault.advice);
    // The run may have failed for another reason already, and this must show beside that.
    await appendOnce(context.db, runId, inTurn(run, 'not-collected'), [
      { type: 'error', text: redacted.message },
    ]);
    // The fault decides what becomes of the sandbox, so no other error may take its place.
    await collectArtifacts({ ...step, signal: cancellation }).catch(() => undefined);
    throw redacted;
  }
  await collectArtifacts({ ...step, signal: cancellation });
}

/** Keeps the bundle that came with the end frame. Never throws, since `collectWork` then meets the same fault and reports it. */
export async function collectCarriedBundle(context: RunContext, encoded: string): Promise<void> {
  const { run, log } = context;
  const bundle = Buffer.from(encoded, 'base64');
  if (hasItsCommit(run) || bundle.length > MAX_CARRIED_BYTES) return;
  const signal = AbortSignal.any([context.signal, awakeTimeout(COLLECTION_TIMEOUT_MS)]);
  try {
    const file = { stream: Readable.from([bundle]), length: bundle.length };
    await recordWork(context, await storeBundle(context, run, file, signal));
  } catch (err) {
    log.debug({ runId: run.id, err }, 'The work is left to be downloaded');
  }
}

function hasItsCommit(run: SandboxRun): boolean {
  return run.commit !== null && run.commit !== unfinishedCommit(run);
}

async function collectChanges(context: RunContext): Promise<void> {
  const { db, run } = context;
  const commit = hasItsCommit(run) ? run.commit : await collectCommit(context);
  await keepConversation(context);
  const incomplete = commit && !run.spec.readOnly && (await collectLeftovers(context));
  await collectOutput(context);
  if (incomplete && incomplete.failure.code !== 'merge_conflict') throw incomplete;
  // An agent may well ask in the middle of a merge.
  if ((await readSandboxFacts(db, run.id)).runnerExit?.reason === 'asked') return;
  if (incomplete) throw incomplete;
  if (commit) await checkResolved(context, commit);
  if (commit && !run.spec.readOnly) await checkBaseMerged(context, commit);
}

/** Undefined if the agent never started. */
async function collectCommit(context: RunContext): Promise<string | undefined> {
  const { run, signal } = context;
  const sandbox = sandboxOf(context, run);
  const maxBytes = run.spec.limits.bundleMb * MB;
  const store = (bundle: StreamedFile): Promise<StoredWork> => storeBundle(context, run, bundle, signal);
  let stored = await downloadWith(sandbox.container, BUNDLE_FILE, maxBytes, store);
  // A collector also cuts down what an earlier version's runner has left too large.
  if (typeof stored === 'string') {
    await runCollector(context);
    stored = await downloadWith(sandbox.collector, BUNDLE_FILE, maxBytes, store);
  }
  if (stored === 'too_large') throw tooLarge(maxBytes);
  if (stored === 'missing') return undefined;
  await recordWork(context, stored);
  return stored.commit;
}

async function recordWork({ db, run }: RunContext, { commit, changes, redacted }: StoredWork): Promise<void> {
  await db.$transaction(async (tx) => {
    await recordCommit(tx, run, { commit, changes });
    await appendOnce(tx, run.id, inTurn(run, 'collected'), [
      { type: 'changes', text: describeChanges(changes), data: { commit, ...changes } },
      ...(redacted ? [{ type: 'notice' as const, text: SECRET_NOTICE }] : []),
    ]);
  });
}

async function storeBundle(
  context: WorkerContext,
  run: SandboxRun,
  bundle: StreamedFile,
  signal: AbortSignal,
): Promise<StoredWork> {
  const { merge } = run.spec;
  const base = started(run).baseCommit;
  if (bundle.length === 0) return { commit: base, changes: NO_CHANGES, redacted: false };

  await using source = await openSource(context, run, signal, [base, merge?.commit, unfinishedCommit(run)]);
  const commit = await importBundle(source, bundle.stream, merge ? [base, merge.commit] : [base]);
  const diff = await storeDiff(context, run, source, { from: base, to: commit });
  await storeCommit(context, run, source, commit);
  return { commit, ...diff };
}

async function collectOutput(context: RunContext): Promise<void> {
  const { db, run, redact } = context;
  const file = await download(sandboxOf(context, run).container, OUTPUT_FILE, MAX_OUTPUT_BYTES);
  if (file === 'too_large') {
    throw new RunFault('output_too_large', `$RUNTREE_OUTPUT is larger than ${formatBytes(MAX_OUTPUT_BYTES)}`);
  }
  const text = file === 'missing' ? '' : new TextDecoder().decode(file).trim();
  if (!text) return;

  const invalid = (why: string): never => {
    throw new RunFault(
      'output_invalid',
      `$RUNTREE_OUTPUT ${why}`,
      'Write one JSON value to it, for example with jq.',
    );
  };
  const output = parseJson(text);
  if (output === undefined) invalid('is not JSON');
  const stored = storableJson(output, redact, () => invalid('is nested too deeply'));
  await recordOutput(db, run.id, stored);
}

/** Since the origin, so that a follow-up cannot pass on the markers that an earlier run left. */
async function checkBaseMerged(context: RunContext, commit: string): Promise<void> {
  const { db, run, signal } = context;
  const range = { from: started(run).originCommit, to: commit };
  // Only the summary of work that is meant for the base tells of a merge.
  const mayBeOffBase = (run.spec.ref ?? run.spec.snapshotId) !== null && commit !== range.from;
  if (!mayBeOffBase && !(await findChanges(db, run.projectId, range))?.merged) return;
  await using source = await openSource(context, run, signal, [commit]);
  const { conflicts } = await ownWork(source, range, source.base);
  const unresolved = conflicts.length > 0 ? await withConflictMarkers(source, commit, conflicts) : [];
  if (unresolved.length > 0) throw unresolvedWithBase(unresolved);
}

async function checkResolved(context: RunContext, commit: string): Promise<void> {
  const { run, signal } = context;
  const { merge } = run.spec;
  const clashing = merge?.files ?? run.input.sentBack?.conflicts ?? [];
  if (clashing.length === 0) return;
  await using source = await openSource(context, run, signal, [commit]);
  const unresolved =
    merge && commit === run.baseCommit ? clashing : await withConflictMarkers(source, commit, clashing);
  if (unresolved.length > 0) {
    throw new RunFault(
      'merge_conflict',
      `The conflict is still unresolved in ${unresolved.join(', ')}`,
      merge
        ? 'Improve the prompt of `onConflict`, or route `conflict`.'
        : 'The work is kept. Tell the agent how to resolve it.',
    );
  }
}

import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { MB } from '../../domain/common/text';
import { type EventDraft, sanitize } from '../../domain/run/event';
import { RunFault } from '../../domain/run/failure';
import { ofType, type SandboxRun } from '../../domain/run/stored';
import type { ContainerExit } from '../../domain/sandbox/sandbox';
import type { Redact } from '../../domain/secret/redaction';
import { OutputMask } from '../../domain/tokens/mask';
import { workspaceRedactor } from '../../operations/secrets/secrets';
import { appendEvents, appendOnce, type EventBatch, type PlacedEvent, readCursor } from '../../store/events';
import { loadRun } from '../../store/runs';
import { agents } from '../agents';
import { inspect } from '../containers/engine';
import { FrameReader, isEndFrame } from '../containers/frame-events';
import { endsWith, readDiagnostics, readLog } from '../containers/log';
import { sandboxOf, type WorkerContext } from '../context';
import { reportEndedServices } from '../preparation/services';
import { whileMetering } from './metering';
import { containerLost } from './start';
import { watchTimeLimit } from './time-limit';
import type Docker from 'dockerode';

const SOURCE = 'container';
/** Recorded before the worker kills an overdue container, so that any worker knows why it ended. */
const OVERDUE_STEP = 'overdue';

// The runner enforces the limit, but an agent can write around it. Past this margin the worker acts.
const OUTPUT_MARGIN_BYTES = MB;

const SETTLE_MS = 1000;

/** Stores a container's log as events until it exits. An abort only stops the reading, never the container. */
export async function followSandbox(
  context: WorkerContext,
  runId: string,
  signal: AbortSignal,
): Promise<ContainerExit> {
  const run = ofType(await loadRun(context.db, runId), 'sandbox');
  const redact = await workspaceRedactor(context, run);
  return whileMetering(context, run, redact, () => followToExit(context, run, redact, signal));
}

async function followToExit(
  context: WorkerContext,
  run: SandboxRun,
  redact: Redact,
  signal: AbortSignal,
): Promise<ContainerExit> {
  const sandbox = sandboxOf(context, run.id);
  using timeLimit = watchTimeLimit(sandbox.container, run.spec.limits.timeoutSeconds);
  const { overdue } = timeLimit;
  let followed: Reading | undefined;

  for (;;) {
    const state = (await inspect(sandbox.container))?.State;
    if (!state) throw containerLost();

    if (!state.Running) {
      // Following can drop the last lines as a container exits. Then the log is read again.
      const { withinLimit } =
        followed?.endFrame && (await endsWith(sandbox.container, followed.endFrame))
          ? followed
          : await storeLog(context, run, redact, signal, { complete: true });
      if (state.ExitCode !== 0) await storeDiagnostics(context, run, redact);
      await reportEndedServices(context, run, redact);
      const late = state.ExitCode !== 0 && (await readCursor(context.db, run.id, OVERDUE_STEP)) > 0;
      const breached = withinLimit ? (late ? 'timeout' : undefined) : 'output_limit';
      return { exitCode: state.ExitCode, oomKilled: state.OOMKilled, breached };
    }

    followed = await storeLog(context, run, redact, AbortSignal.any([signal, overdue])).catch(
      async (error: unknown) => {
        if (!overdue.aborted || signal.aborted) throw error;
        await appendOnce(context.db, run.id, OVERDUE_STEP, []);
        return { withinLimit: false };
      },
    );
    if (!followed.withinLimit) await sandbox.kill();
    await settle(sandbox.container);
  }
}

interface Reading {
  withinLimit: boolean;
  /** The last line, if it was the runner's account of the end. */
  endFrame?: Buffer;
}

/** Reads from the log's start and stores what lies past the cursor. */
async function storeLog(
  context: WorkerContext,
  run: SandboxRun,
  redact: Redact,
  signal: AbortSignal,
  { complete = false } = {},
): Promise<Reading> {
  const { agent, limits } = run.spec;
  const reader = new FrameReader(agent === 'command' ? undefined : agents[agent]);
  const mask = new OutputMask();
  const cursor = await readCursor(context.db, run.id, SOURCE);
  let room = limits.outputMb * MB + OUTPUT_MARGIN_BYTES;
  let position = 0;
  let last: Buffer | undefined;

  const placed = (events: EventDraft[]): PlacedEvent[] =>
    position > cursor ? events.map((event) => ({ position, ...sanitize(event, redact) })) : [];

  async function* batches(): AsyncGenerator<EventBatch> {
    for await (const { lines, bytes } of readLog(sandboxOf(context, run.id).container, signal)) {
      const events = lines.flatMap((line) =>
        ++position > cursor || reader.remembers || mask.needs(line.bytes)
          ? placed(reader.read(line).map((event) => mask.apply(event)))
          : [],
      );
      yield { source: SOURCE, through: position, events };
      if ((room -= bytes) < 0) return;
      last = lines.at(-1)?.bytes ?? last;
      // Lets that batch leave for Postgres, which stores it while the next is read.
      await setImmediate();
    }
    position++;
    if (complete) yield { source: SOURCE, through: position, events: placed(reader.end()) };
  }

  for await (const batch of Readable.from(batches()) as AsyncIterable<EventBatch>) {
    if (batch.events.length > 0) await appendEvents(context.db, run.id, batch);
  }
  if (room < 0) return { withinLimit: false };
  return { withinLimit: true, endFrame: last && isEndFrame(last) ? last : undefined };
}

async function storeDiagnostics(context: WorkerContext, run: SandboxRun, redact: Redact): Promise<void> {
  const text = await readDiagnostics(sandboxOf(context, run.id).container);
  if (!text) return;
  await appendOnce(context.db, run.id, 'diagnostics', [sanitize({ type: 'error', text }, redact)]);
  const missing = /\b(sh|node)(?= failed|: not found)/.exec(text)?.[1];
  if (missing) throw new RunFault('image_unusable', `The image has no ${missing}`);
}

/** Docker ends the log a moment before it reports the exit. */
async function settle(container: Docker.Container): Promise<void> {
  await container.wait({ abortSignal: AbortSignal.timeout(SETTLE_MS) }).catch(() => undefined);
}

import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { MB } from '../../domain/common/text';
import { type EventDraft, sanitize } from '../../domain/run/event';
import { RunFault } from '../../domain/run/failure';
import { ofType } from '../../domain/run/stored';
import { inTurn, type Turn } from '../../domain/run/turn';
import type { ContainerExit, Frame } from '../../domain/sandbox/sandbox';
import { OutputMask } from '../../domain/tokens/mask';
import type { Line } from '../../images/lines';
import { workspaceRedactor } from '../../operations/secrets/secrets';
import {
  appendEvents,
  appendOnce,
  type EventBatch,
  type PlacedEvent,
  readCursor,
  readSandboxFacts,
  recordOverdue,
} from '../../store/events';
import { loadRun } from '../../store/runs';
import { agents } from '../agents';
import { ignore, inspect, NOT_FOUND } from '../containers/engine';
import { FrameReader, parseFrame } from '../containers/frame-events';
import { endsWith, readDiagnostics, readLog } from '../containers/log';
import { type RunContext, sandboxOf, type WorkerContext } from '../context';
import { reportEndedServices } from '../preparation/services';
import { watchShell } from '../shell/watch';
import { markReadIn, whileDelivering } from './deliver-messages';
import { watchDiskLimit } from './disk-limit';
import { whileMetering } from './metering';
import { containerLost } from './start';
import { watchTimeLimit } from './time-limit';
import type Docker from 'dockerode';

type State = Docker.ContainerInspectInfo['State'];

const SOURCE = 'container';

// The runner enforces the limit, but an agent can write around it. Past this margin the worker acts.
const OUTPUT_MARGIN_BYTES = MB;

/** The run's row is locked while a batch is stored, and a cancel waits for that. */
const BATCH_EVENTS = 5000;

const EXIT_WAIT_MS = 1000;

/** Is told once the runner's end frame is stored, which is a while before Docker reports the exit. */
export type OnEnd = (context: RunContext, frame: Extract<Frame, { kind: 'end' }>) => void;

type FollowContext = RunContext & { onEnd?: OnEnd };

/** Stores a container's log as events until it exits. An abort only stops the reading, never the container. */
export async function followSandbox(
  context: WorkerContext,
  { id, turn }: Turn,
  signal: AbortSignal,
  onEnd?: OnEnd,
): Promise<ContainerExit> {
  const run = ofType(await loadRun(context.db, id), 'sandbox');
  if (run.turn !== turn) throw containerLost();
  const step = { ...context, run, redact: await workspaceRedactor(context, run), signal };
  // Before the log says that the shell is ready, or the CLI's first bytes could be missed.
  if (run.kind === 'shell') await watchShell(context, run);
  return whileMetering(step, () => whileDelivering(step, () => followToExit({ ...step, onEnd })));
}

async function followToExit(context: FollowContext): Promise<ContainerExit> {
  const { db, run } = context;
  const sandbox = sandboxOf(context, run);
  using timeLimit = watchTimeLimit(sandbox.container, run.spec.limits.timeoutSeconds);
  await using _diskLimit = watchDiskLimit(context);

  let followed: StoredLog;
  let state: State;
  do {
    followed = await storeLogUntil(context, timeLimit.overdue);
    if (!followed.withinLimit) await sandbox.kill();
    state = await stateAfterLog(sandbox.container);
  } while (state.Running);

  // Following can drop the last lines as a container exits. Then the log is read again.
  if (!followed.endFrame || !(await endsWith(sandbox.container, followed.endFrame))) {
    followed = await storeLog(context, { complete: true });
  }
  if (state.ExitCode !== 0) await storeDiagnostics(context);
  await reportEndedServices(context);
  const isLate = state.ExitCode !== 0 && (await readSandboxFacts(db, run.id)).killedAsOverdue;
  const breached = !followed.withinLimit ? 'output_limit' : isLate ? 'timeout' : undefined;
  return { exitCode: state.ExitCode, oomKilled: state.OOMKilled, breached };
}

async function storeLogUntil(context: FollowContext, overdue: AbortSignal): Promise<StoredLog> {
  const { db, run, signal } = context;
  const stored = await storeLog({ ...context, signal: AbortSignal.any([signal, overdue]) })
    .catch(ignore(NOT_FOUND))
    .catch(async (error: unknown) => {
      if (!overdue.aborted || signal.aborted) throw error;
      // Before the kill, so that any worker knows why the container ended.
      await recordOverdue(db, run.id);
      return { withinLimit: false };
    });
  if (!stored) throw containerLost();
  return stored;
}

interface StoredLog {
  withinLimit: boolean;
  /** The last line, if it was the runner's end frame. */
  endFrame?: Buffer;
}

type LogBatch = EventBatch & { lastLine?: Buffer };

/** Reads from the log's start and stores what lies past the cursor. */
async function storeLog(context: FollowContext, { complete = false } = {}): Promise<StoredLog> {
  const { run, redact, signal } = context;
  const { agent, limits } = run.spec;
  const reader = new FrameReader(agent === 'command' ? undefined : agents[agent]);
  const mask = new OutputMask();
  const source = inTurn(run, SOURCE);
  const cursor = await readCursor(context.db, run.id, source);
  let room = limits.outputMb * MB + OUTPUT_MARGIN_BYTES;
  let endFrame: Buffer | undefined;

  const toStore = (events: EventDraft[], position: number): PlacedEvent[] =>
    position > cursor ? events.map((event) => ({ ...sanitize(event, redact), position })) : [];

  function eventsOf(line: Line, position: number): PlacedEvent[] {
    // A line that is stored already is read again only if later lines depend on it.
    if (position <= cursor && !reader.remembers && !mask.needs(line.bytes)) return [];
    const events = reader.read(line).map((event) => mask.apply(event));
    return toStore(events, position);
  }

  async function* batches(): AsyncGenerator<LogBatch> {
    let through = 0;
    for await (const { lines, bytes } of readLog(sandboxOf(context, run).container, signal)) {
      let [events, count]: [PlacedEvent[], number] = [[], 0];
      for (const line of lines) {
        for (const event of eventsOf(line, ++through)) {
          events.push(event);
          count += 1 + (event.more?.length ?? 0);
        }
        if (count < BATCH_EVENTS) continue;
        yield { source, through, events };
        [events, count] = [[], 0];
      }
      yield { source, through, events, lastLine: lines.at(-1)?.bytes };
      room -= bytes;
      if (room < 0) return;
      // Lets that batch leave for Postgres, which stores it while the next is read.
      await setImmediate();
    }
    if (complete) yield { source, through: through + 1, events: toStore(reader.end(), through + 1) };
  }

  for await (const { lastLine, ...batch } of Readable.from(batches()) as AsyncIterable<LogBatch>) {
    await markReadIn(context, batch.events);
    if (batch.events.length > 0) await appendEvents(context.db, run.id, batch);
    if (!lastLine) continue;
    const frame = parseFrame(lastLine.toString());
    endFrame = frame?.kind === 'end' ? lastLine : undefined;
    if (frame?.kind === 'end') context.onEnd?.(context, frame);
  }
  return { withinLimit: room >= 0, endFrame: room >= 0 ? endFrame : undefined };
}

async function storeDiagnostics(context: RunContext): Promise<void> {
  const { run, redact } = context;
  const text = await readDiagnostics(sandboxOf(context, run).container);
  if (!text) return;
  await appendOnce(context.db, run.id, inTurn(run, 'diagnostics'), [
    sanitize({ type: 'error', text }, redact),
  ]);
  const missing = /\b(sh|node)(?= failed|: not found)/.exec(text)?.[1];
  if (missing) throw new RunFault('image_unusable', `The image has no ${missing}`);
}

/** Docker may end the log a moment before it reports the exit. */
async function stateAfterLog(container: Docker.Container): Promise<State> {
  let found = await inspect(container);
  if (found?.State.Running) {
    await container.wait({ abortSignal: AbortSignal.timeout(EXIT_WAIT_MS) }).catch(() => undefined);
    found = await inspect(container);
  }
  if (!found) throw containerLost();
  return found.State;
}

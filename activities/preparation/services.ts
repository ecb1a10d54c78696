import { type EventDraft, sanitize } from '../../domain/run/event';
import { RunFault } from '../../domain/run/failure';
import type { SandboxRun } from '../../domain/run/stored';
import type { Redact } from '../../domain/secret/redaction';
import { revealVariables } from '../../operations/secrets/secrets';
import { appendOnce } from '../../store/events';
import { ServiceContainer } from '../containers/service';
import type { WorkerContext } from '../context';

/** Starts a run's services and waits until they are ready. Returns the container whose loopback they share. */
export async function startServices(
  context: WorkerContext,
  run: SandboxRun,
  redact: Redact,
  signal: AbortSignal,
): Promise<string | undefined> {
  const log = logger(context, run, redact);
  let loopbackOf: string | undefined;
  for (const [name, settings] of Object.entries(run.spec.services)) {
    const service = new ServiceContainer(context.engine, run.id, name, settings);
    try {
      await service.start(await revealVariables(context, run, settings.env), loopbackOf);
      await service.awaitReady(signal);
    } catch (error) {
      if (error instanceof RunFault) await log(`service-ended:${name}`, errors(await service.lastOutput()));
      throw error;
    }
    const text = `The service ${name} ${settings.ready ? 'is ready' : 'has started'}`;
    await log(`service:${name}`, [{ type: 'output', text, data: { stream: 'setup' } }]);
    loopbackOf ??= service.container.id;
  }
  return loopbackOf;
}

/** Logs the services that died, since the sandbox saw only refused connections. */
export async function reportEndedServices(
  context: WorkerContext,
  run: SandboxRun,
  redact: Redact,
): Promise<void> {
  const log = logger(context, run, redact);
  for (const [name, settings] of Object.entries(run.spec.services)) {
    const service = new ServiceContainer(context.engine, run.id, name, settings);
    const ended = await service.describeEnd();
    if (!ended) continue;
    const texts = [`The service ${name} ${ended} during the run.`, ...(await service.lastOutput())];
    await log(`service-ended:${name}`, errors(texts));
  }
}

function logger({ db }: WorkerContext, run: SandboxRun, redact: Redact) {
  return (step: string, events: EventDraft[]): Promise<void> =>
    appendOnce(
      db,
      run.id,
      step,
      events.map((event) => sanitize(event, redact)),
    );
}

function errors(texts: string[]): EventDraft[] {
  return texts.map((text) => ({ type: 'error', text }));
}

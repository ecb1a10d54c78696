import { type EventDraft, sanitize } from '../../domain/event';
import { RunFault } from '../../domain/failure';
import type { Redact } from '../../domain/redaction';
import { revealVariables } from '../../operations/secrets';
import { appendOnce } from '../../store/events';
import { ServiceContainer } from '../containers/service';
import type { SandboxRun, WorkerContext } from '../context';

/** Starts a run's services and waits until they are ready. Returns the container whose loopback they share. */
export async function startServices(
  context: WorkerContext,
  run: SandboxRun,
  redact: Redact,
  signal: AbortSignal,
): Promise<string | undefined> {
  let loopbackOf: string | undefined;
  for (const [name, settings] of Object.entries(run.spec.services)) {
    const service = new ServiceContainer(context.engine, run.id, name, settings);
    const log = (event: EventDraft): Promise<void> =>
      appendOnce(context.db, run.id, `service:${name}`, [sanitize(event, redact)]);
    try {
      await service.start(await revealVariables(context, run, settings.env), loopbackOf);
      await service.awaitReady(signal);
    } catch (error) {
      const tail = error instanceof RunFault && (await service.logTail());
      if (tail) await log({ type: 'error', text: `The log of the service ${name} ends with:\n${tail}` });
      throw error;
    }
    await log({ type: 'output', text: `The service ${name} is ready`, data: { stream: 'setup' } });
    loopbackOf ??= service.container.id;
  }
  return loopbackOf;
}

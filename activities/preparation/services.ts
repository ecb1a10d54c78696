import { type EventDraft, sanitize } from '../../domain/run/event';
import { RunFault } from '../../domain/run/failure';
import { inTurn } from '../../domain/run/turn';
import { servicesOfRun } from '../../operations/environment/of-run';
import { revealVariables } from '../../operations/secrets/reveal';
import { appendOnce } from '../../store/events';
import { ServiceContainer } from '../containers/service';
import type { RunContext } from '../context';

/** Starts a run's services and waits until they are ready. Returns the container whose loopback they share. */
export async function startServices(context: RunContext): Promise<string | undefined> {
  const { run, signal } = context;
  let loopbackOf: string | undefined;
  for (const [name, settings] of Object.entries(run.spec.services)) {
    const service = new ServiceContainer(context.engine, run, name, settings);
    try {
      await service.start(await revealVariables(context, run, settings.env), loopbackOf);
      await service.awaitReady(signal);
    } catch (error) {
      if (error instanceof RunFault) {
        await record(context, `service-ended:${name}`, errors(await service.lastOutput()));
      }
      throw error;
    }
    const text = `The service ${name} ${settings.ready ? 'is ready' : 'has started'}`;
    await record(context, `service:${name}`, [{ type: 'output', text, data: { stream: 'setup' } }]);
    loopbackOf ??= service.container.id;
  }
  return loopbackOf;
}

/** Logs the services that died, since the sandbox saw only refused connections. */
export async function reportEndedServices(context: RunContext): Promise<void> {
  const { db, run } = context;
  for (const [name, settings] of Object.entries(await servicesOfRun(db, run))) {
    const service = new ServiceContainer(context.engine, run, name, settings);
    const ended = await service.describeEnd();
    if (!ended) continue;
    const texts = [`The service ${name} ${ended} during the run.`, ...(await service.lastOutput())];
    await record(context, `service-ended:${name}`, errors(texts));
  }
}

function record({ db, run, redact }: RunContext, step: string, events: EventDraft[]): Promise<void> {
  const clean = events.map((event) => sanitize(event, redact));
  return appendOnce(db, run.id, inTurn(run, step), clean);
}

function errors(texts: string[]): EventDraft[] {
  return texts.map((text) => ({ type: 'error', text }));
}

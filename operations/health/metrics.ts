// Postgres is the source, so every API gives the same figures, and a restart loses none.
import { Counter, type CounterConfiguration, Gauge, type GaugeConfiguration, Registry } from 'prom-client';
import { Engine } from '../../domain/engine/engine';
import { isFinal } from '../../domain/run/status';
import { countRuns } from '../../store/run-counts';
import { countUnsentRuns } from '../../store/unsent-runs';
import { readCapacity } from './engines';
import type { Services } from '../services';

/** Answers are reused for this long, since counting reads every run. */
const FRESH_MS = 10_000;

export function installMetrics(services: Services): () => Promise<string> {
  let latest: { at: number; text: Promise<string> } | undefined;
  return () => {
    if (!latest || Date.now() - latest.at > FRESH_MS) latest = { at: Date.now(), text: measure(services) };
    return latest.text;
  };
}

async function measure(services: Services): Promise<string> {
  const registry = new Registry();
  const settings = (
    name: string,
    help: string,
    labelNames: string[],
  ): GaugeConfiguration<string> & CounterConfiguration<string> => ({
    name: `runtree_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const gauge = (name: string, help: string, ...labels: string[]): Gauge =>
    new Gauge(settings(name, help, labels));
  const counter = (name: string, help: string, ...labels: string[]): Counter =>
    new Counter(settings(name, help, labels));
  const [counts, capacity] = await Promise.all([countRuns(services.db), readCapacity(services)]);

  const open = gauge('runs', 'Runs that have not ended', 'kind', 'status');
  const finished = counter('runs_finished_total', 'Runs that have ended', 'kind', 'status', 'code');
  const duration = counter('run_seconds_total', 'From start to end, of runs that have ended', 'kind');
  const cost = counter('cost_usd_total', 'Of the model calls that have a price');
  for (const { kind, status, code, runs, seconds, costUsd } of counts) {
    if (isFinal(status)) finished.inc({ kind, status, code }, runs);
    else open.inc({ kind, status }, runs);
    duration.inc({ kind }, seconds);
    cost.inc(costUsd);
  }

  const { engines, queuedRuns, oldestQueuedAt } = capacity;
  gauge('queue_runs', 'Runs that wait for a slot').set(queuedRuns);
  gauge('queue_oldest_seconds', 'The age of the oldest of them').set(
    oldestQueuedAt ? (Date.now() - Date.parse(oldestQueuedAt)) / 1000 : 0,
  );
  const slots = gauge('engine_slots', 'Containers that an engine may run at once', 'engine');
  const busy = gauge('engine_busy_slots', 'Slots that runs hold', 'engine');
  const states = gauge('engine_state', '1 for the state that an engine is in', 'engine', 'state');
  for (const { name: engine, ...each } of engines) {
    slots.set({ engine }, each.slots);
    busy.set({ engine }, each.busySlots);
    for (const state of Engine.shape.state.options) {
      states.set({ engine, state }, Number(state === each.state));
    }
  }
  gauge('traces_pending_runs', 'Runs whose spans wait, once for each collector').set(
    await countUnsentRuns(services.db),
  );
  return registry.metrics();
}

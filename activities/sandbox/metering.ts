// The worker's half of metering: it stores the gateway's journal, and keeps the run's allowance at its fair share.
import { setTimeout as delay } from 'node:timers/promises';
import { isMetered } from '../../domain/agent/choice';
import type { SandboxRun } from '../../domain/run/stored';
import type { Redact } from '../../domain/secret/redaction';
import { type Allowance, isNearEnough } from '../../domain/usage/allowance';
import { recordJournal } from '../../operations/usage/meter-run';
import {
  releaseAllowance,
  reserveAllowance,
  type TreeBudget,
  treeBudgetsOver,
} from '../../operations/usage/share-budgets';
import type { WorkerContext } from '../context';

const METER_EVERY_MS = 1000;

export async function whileMetering<Result>(
  context: WorkerContext,
  run: SandboxRun,
  redact: Redact,
  work: () => Promise<Result>,
): Promise<Result> {
  const meter = new RunMeter(context, run, redact);
  const done = new AbortController();
  const metering = meter.keepUp(done.signal);
  const result = await work().finally(() => done.abort());
  await metering;
  await meter.storeJournal();
  return result;
}

export class RunMeter {
  #stored = 0;
  #trees?: TreeBudget[];
  /** The allowance that the gateway holds. Undefined until this worker has written one. */
  #granted?: Allowance | null;

  constructor(
    private readonly context: WorkerContext,
    private readonly run: SandboxRun,
    private readonly redact: Redact,
  ) {}

  async keepUp(signal: AbortSignal): Promise<void> {
    while (await delay(METER_EVERY_MS, true, { signal }).catch(() => false)) {
      try {
        await this.storeJournal();
        if (isMetered(this.run.spec)) await this.#rebalance();
      } catch (error) {
        // The gateway holds the run to its last allowance meanwhile.
        this.context.log.debug({ runId: this.run.id, err: error }, 'Metering will try again');
      }
    }
  }

  async storeJournal(): Promise<void> {
    const journal = await this.context.gateway.readJournal(this.run.id);
    if (journal.length === this.#stored) return;
    await recordJournal(this.context, this.run.id, journal, this.redact);
    this.#stored = journal.length;
  }

  /** Postgres always reserves at least what the gateway allows, whenever the worker dies. */
  async #rebalance(): Promise<void> {
    const { context, run } = this;
    this.#trees ??= await treeBudgetsOver(context, run);
    const { allowance, spentUsd, reservedUsd } = await reserveAllowance(context, run.id, this.#trees);

    if (this.#granted === undefined || !isNearEnough(this.#granted, allowance, spentUsd)) {
      this.#granted = undefined;
      await context.gateway.allow(run.id, allowance);
      // Store what the run spent of its old allowance before the rest is released to other runs.
      await this.storeJournal();
      this.#granted = allowance;
    }
    if (reservedUsd !== (this.#granted?.usd ?? null)) await releaseAllowance(context, run.id, this.#granted);
  }
}

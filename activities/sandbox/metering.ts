// The worker's half of metering: it stores the gateway's journal, and keeps the run's allowance at its fair share.
import { setTimeout as delay } from 'node:timers/promises';
import { isMetered } from '../../domain/agent/choice';
import { sandboxId } from '../../domain/run/turn';
import { type Allowance, isNearEnough, mayKeepARunWaiting } from '../../domain/usage/allowance';
import { recordJournal } from '../../operations/usage/meter-run';
import {
  releaseAllowance,
  reserveAllowance,
  type TreeBudget,
  treeBudgetsOver,
} from '../../operations/usage/share-budgets';
import type { RunContext } from '../context';

const METER_EVERY_MS = 1000;
/** Between a run's calls its share moves slowly, and each look takes the project's lock. */
const REBALANCE_EVERY_MS = 5000;

export async function whileMetering<Result>(
  context: RunContext,
  work: () => Promise<Result>,
): Promise<Result> {
  const meter = new RunMeter(context);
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
  #rebalanceAt = 0;

  constructor(private readonly context: RunContext) {}

  async keepUp(signal: AbortSignal): Promise<void> {
    const { run, log } = this.context;
    while (await delay(METER_EVERY_MS, true, { signal }).catch(() => false)) {
      try {
        await this.storeJournal();
        if (isMetered(run.spec) && performance.now() >= this.#rebalanceAt) await this.#rebalance();
      } catch (error) {
        // The gateway holds the run to its last allowance meanwhile.
        log.debug({ runId: run.id, err: error }, 'Metering will try again');
      }
    }
  }

  async storeJournal(): Promise<void> {
    const { gateway, run, redact } = this.context;
    const journal = await gateway.readJournal(sandboxId(run));
    if (journal.length === this.#stored) return;
    await recordJournal(this.context, run, journal, redact);
    this.#stored = journal.length;
    this.#rebalanceAt = 0;
  }

  /** Postgres always reserves at least what the gateway allows, whenever the worker dies. */
  async #rebalance(): Promise<void> {
    const { context } = this;
    const { run } = context;
    const stored = this.#stored;
    this.#trees ??= await treeBudgetsOver(context, run);
    const { allowance, spentUsd, reservedUsd } = await reserveAllowance(context, run.id, this.#trees);

    if (this.#granted === undefined || !isNearEnough(this.#granted, allowance, spentUsd)) {
      this.#granted = undefined;
      await context.gateway.allow(sandboxId(run), allowance);
      // Store what the run spent of its old allowance before the rest is released to other runs.
      await this.storeJournal();
      this.#granted = allowance;
    }
    if (reservedUsd !== (this.#granted?.usd ?? null)) await releaseAllowance(context, run.id, this.#granted);
    const isSettled = this.#stored === stored && !mayKeepARunWaiting(this.#granted, spentUsd);
    if (isSettled) this.#rebalanceAt = performance.now() + REBALANCE_EVERY_MS;
  }
}

// A real API, Postgres and Temporal, and real workers, whose engines are simulated.
import assert from 'node:assert/strict';
import { joinStack } from '../../tests/support/machine';
import { Stack } from '../../tests/support/stack';
import { until } from '../../tests/support/until';
import { MAX_SLOTS } from '../../server/settings';
import { times } from '../measure';
import { SimulatedEngine } from './engine';

const PROJECTS = 10;
const STARTED_AT_ONCE = 10;

export class SimulatedInstall implements AsyncDisposable {
  /** Its own worker gets no runs. */
  readonly stack = new Stack(undefined, { RUNTREE_SLOTS: '0' });
  readonly machines: { engine: SimulatedEngine; worker: ReturnType<typeof joinStack> }[] = [];
  #projects = [];
  #started = 0;

  async up(): Promise<this> {
    const { admin } = await this.stack.up();
    await admin.post('/secrets', { name: 'ANTHROPIC_API_KEY', value: `made-up-${crypto.randomUUID()}` });
    // With a budget, each run's share of it is kept up to date.
    this.#projects = await Promise.all(
      times(PROJECTS, () => admin.project(undefined, { monthlyBudgetUsd: 100_000 })),
    );
    return this;
  }

  get working(): number {
    return this.machines.flatMap(({ engine }) => engine.working).length;
  }

  async growTo({ engines, runs }: { engines: number; runs: number }): Promise<void> {
    while (this.machines.length < engines) await this.#addMachine();
    while (this.working < runs) {
      await Promise.all(times(Math.min(runs - this.working, STARTED_AT_ONCE), () => this.startRun()));
    }
  }

  /** Returns once a client has seen the agent at work. */
  async startRun() {
    const project = this.#projects[this.#started++ % PROJECTS];
    const settings = { project, agent: 'claude', budget: { usd: 1000 } };
    const run = await this.stack.admin.start('Read the files', settings);
    const first = await until('a run to begin', async () =>
      (await run.events()).find(({ type }) => type === 'tool_call' || type === 'error'),
    );
    assert.equal(first.type, 'tool_call', first.text);
    return run;
  }

  /** Lets the run's agent answer. */
  async finishRun(run): Promise<void> {
    for (const { engine } of this.machines) engine.find(run.id)?.finish();
    assert.equal((await run.finished()).failure, null);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const { engine, worker } of this.machines) {
      await worker[Symbol.asyncDispose]();
      engine[Symbol.dispose]();
    }
    await this.stack.destroy();
  }

  async #addMachine(): Promise<void> {
    const name = `simulated-${this.machines.length + 1}`;
    const engine = new SimulatedEngine();
    const worker = joinStack(this.stack, 'worker.js', {
      RUNTREE_ENGINE: name,
      RUNTREE_SLOTS: String(MAX_SLOTS),
      DOCKER_HOST: `unix://${engine.socket}`,
    });
    this.machines.push({ engine, worker });
    await until(`${name} to be ready`, async () => {
      const { engines } = await this.stack.admin.get('/engines');
      return engines.some((each) => each.name === name && each.state === 'ready');
    });
  }
}

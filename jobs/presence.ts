// How a worker and its engine are known to the rest of the install.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { dockerAnswers, identityOf } from '../activities/containers/engine';
import type { WorkerContext } from '../activities/context';
import { awakeTimeout } from '../domain/common/awake-time';
import { messageOf } from '../domain/common/text';
import { type Check, failed, passed } from '../domain/engine/health';
import { VERSION } from '../server/settings';
import { reportEngine } from '../store/engines';
import { deleteWorker, reportWorker, selectLiveWorkers, type WorkerReport } from '../store/workers';
import { checkDefaultImage } from './default-image';
import { checkDisks, type ShortDisks } from './disk-check';

/** Well before an engine counts as silent. */
const CHECK_TIMEOUT_MS = 10_000;

export class Presence {
  /** As of the last report. */
  shortDisks: ShortDisks = {};
  #checking?: Promise<Check[]>;

  private constructor(
    private readonly context: WorkerContext,
    private readonly worker: WorkerReport,
  ) {}

  /** Refuses a worker that would fail the runs that it is given, or remove those of another. */
  static async join(context: WorkerContext): Promise<Presence> {
    const { db, settings } = context;
    const worker = {
      id: randomUUID(),
      engine: settings.engine,
      host: hostname(),
      version: VERSION,
      dockerId: await identityOf(context.engine.docker),
    };
    for (const other of await selectLiveWorkers(db)) {
      if (!other.dockerId || !worker.dockerId) continue;
      if ((other.engine === worker.engine) !== (other.dockerId === worker.dockerId)) {
        throw new Error(
          other.engine === worker.engine
            ? `The name ${other.engine} belongs to another Docker engine, on ${other.host}. Choose one with RUNTREE_ENGINE.`
            : `This Docker engine already has the name ${other.engine}. Set RUNTREE_ENGINE to that.`,
        );
      }
    }
    return new Presence(context, worker);
  }

  /** An engine keeps its slots while Docker is down, so that its runs fail with that reason instead of waiting in silence. */
  async report(): Promise<void> {
    const { db, settings } = this.context;
    await reportWorker(db, this.worker);
    await reportEngine(db, {
      name: settings.engine,
      slots: settings.slots,
      checks: await this.#checkInTime(),
    });
  }

  get isShortOfDisk(): boolean {
    return Boolean(this.shortDisks.engine ?? this.shortDisks.home);
  }

  async leave(): Promise<void> {
    await deleteWorker(this.context.db, this.worker);
  }

  /** Docker can hang on one container. Without a report, the engine would be taken for lost. */
  async #checkInTime(): Promise<Check[]> {
    this.#checking ??= this.#check().finally(() => (this.#checking = undefined));
    const hangs = once(awakeTimeout(CHECK_TIMEOUT_MS), 'abort').then(() => [
      failed('docker', 'is slow to answer, or hangs. If that lasts, restart it.'),
    ]);
    return Promise.race([this.#checking, hangs]);
  }

  async #check(): Promise<Check[]> {
    const { engine, gateway } = this.context;
    if (!(await dockerAnswers(engine.docker))) {
      return [failed('docker', 'does not answer. Start it, or correct DOCKER_HOST.')];
    }
    const image = await checkDefaultImage(engine.docker);
    const running = await gateway.ensureRunning().then(
      () => passed('gateway', 'running'),
      (error: unknown) => failed('gateway', `does not start: ${messageOf(error)}`),
    );
    const disk = await checkDisks(this.context);
    this.shortDisks = disk.short;
    return [passed('docker', 'answers'), image, running, disk.check];
  }
}

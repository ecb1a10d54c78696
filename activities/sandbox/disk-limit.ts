// The runner enforces a run's disk limit, but an agent can stop the runner. Then the worker does.
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { awakeMs } from '../../domain/common/awake-time';
import { storable } from '../../domain/common/text';
import type { DiskStop, DiskUse } from '../../domain/sandbox/disk-space';
import { DiskWatch } from '../../domain/sandbox/disk-watch';
import { RUNTIME } from '../../images/layout';
import { recordDiskStop } from '../../store/disk-stops';
import { CORE_IMAGE } from '../containers/image';
import { runOneOff } from '../containers/one-off';
import { type RunContext, sandboxOf } from '../context';

const LOOK_EVERY_MS = 2000;
const RECOUNT_MS = 15 * 60_000;
/** A runner that has kept the limit needs room to save the work. */
const MARGIN_MB = 512;
/** On a disk that is short it needs time, in which the stop of another run may also make room. */
const SAVING_MS = 5000;

const Use: z.ZodType<DiskUse> = z.object({
  bytes: z.number(),
  largest: z.array(z.object({ name: z.string(), bytes: z.number() })),
});

/** Stops the sandbox if it takes too much of the disk, until the result is disposed of. */
export function watchDiskLimit(context: RunContext): AsyncDisposable {
  const { db, gateway, run, redact } = context;
  const ended = new AbortController();
  const { signal } = ended;
  const watch = new DiskWatch({
    limitMb: run.spec.limits.diskMb,
    marginMb: MARGIN_MB,
    recountMs: RECOUNT_MS,
    now: awakeMs,
    countFiles: (opensShutFolders) => countFromOutside({ ...context, signal }, opensShutFolders),
  });

  const look = async (): Promise<DiskStop | undefined> => {
    const space = await gateway.readDiskSpace();
    signal.throwIfAborted();
    return watch.look(space);
  };
  const enforce = async (): Promise<void> => {
    let stop = await look();
    if (stop?.reason === 'disk_full') stop = await delay(SAVING_MS, undefined, { signal }).then(look);
    if (!stop) return;
    // Before the stop, so that any worker knows why the container ended.
    await recordDiskStop(db, run.id, { ...stop, detail: storable(redact(stop.detail)) });
    await sandboxOf(context, run).stop();
  };
  const keepLooking = async (): Promise<void> => {
    for (; ; await delay(LOOK_EVERY_MS, undefined, { signal })) await enforce().catch(() => undefined);
  };
  keepLooking().catch(() => undefined);

  return {
    async [Symbol.asyncDispose]() {
      ended.abort();
      // A count's container would keep the volume from being removed.
      await watch.counted();
    },
  };
}

/** In a container of its own, where the agent cannot interfere, and with this version's runner. */
async function countFromOutside(context: RunContext, opensShutFolders: boolean): Promise<DiskUse> {
  const { engine, gateway, run, signal } = context;
  const count = {
    image: CORE_IMAGE,
    command: [
      'node',
      `${RUNTIME}/runner.js`,
      'disk-use',
      ...(opensShutFolders ? ['--open-shut-folders'] : []),
    ],
    reads: [{ volume: gateway.runtimeMount().Source, target: RUNTIME }],
    volumesOf: sandboxOf(context, run).container.id,
  };
  return Use.parse(JSON.parse(await runOneOff(engine, count, signal)));
}

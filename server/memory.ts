// A server waits most of the time, and the sandboxes need the memory more.
import { Session } from 'node:inspector/promises';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const LOOK_EVERY_MS = 10_000;
const IDLE_UTILIZATION = 0.1;
/** A collection pauses the process for about a tenth of a second, so it must be worth that. */
const WORTH_BYTES = 24 * 1024 * 1024;

export function keepMemoryLow(): void {
  // With memory to spare, V8 lets a flood's garbage reach three times what is alive.
  setFlagsFromString('--heap-growing-percent=40');
  // Optimising Prisma's query compiler takes 35 MB for good, and its plans are cached anyway.
  setFlagsFromString('--liftoff-only');
  // This is too late for the main thread. It holds for Temporal's, whose workflows make little garbage.
  setFlagsFromString('--max-semi-space-size=2');
  shrinkHeapWhenIdle();
}

/** V8 keeps the heap that a busy moment needed. A limit would slow such moments down, and this does not. */
function shrinkHeapWhenIdle(): void {
  // Unlike `gc()`, its collection also gives the freed pages back. It is within the process, and opens no port.
  const inspector = new Session();
  inspector.connect();
  const heapBytes = (): number => getHeapStatistics().total_physical_size;
  let shrunkTo = 0;
  let lastLook = performance.eventLoopUtilization();

  setInterval(() => {
    const isIdle = performance.eventLoopUtilization(lastLook).utilization < IDLE_UTILIZATION;
    lastLook = performance.eventLoopUtilization();
    if (!isIdle || heapBytes() < shrunkTo + WORTH_BYTES) return;
    void inspector.post('HeapProfiler.collectGarbage').then(() => (shrunkTo = heapBytes()));
  }, LOOK_EVERY_MS).unref();
}

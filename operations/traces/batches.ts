// Works spans out from the stored rows, a request's worth at a time, so that memory does not grow with a tree or a log.
import { LogSpans } from '../../domain/trace/log-spans';
import { spanOfRun } from '../../domain/trace/run-span';
import type { Span } from '../../domain/trace/span';
import { readTracedEvents, type UnsentRun } from '../../store/unsent-runs';
import type { Services } from '../services';

/** As OpenTelemetry's own default. A request then stays well below 1 MB. */
const SPANS_AT_ONCE = 512;

export interface Batch {
  spans: Span[];
  /** For each run, the event up to which its spans are in this batch or an earlier one. */
  through: Map<UnsentRun, number>;
}

export async function* batchesOf(services: Services, runs: UnsentRun[]): AsyncGenerator<Batch> {
  let batch: Batch = { spans: [], through: new Map() };
  for (const run of runs) {
    for await (const [seq, spans] of spansBySeq(services, run)) {
      if (seq <= run.afterSeq) continue;
      if (batch.spans.length + spans.length > SPANS_AT_ONCE) {
        yield batch;
        batch = { spans: [], through: new Map() };
      }
      batch.spans.push(...spans);
      batch.through.set(run, seq);
    }
    batch.through.set(run, run.throughSeq);
  }
  yield batch;
}

async function* spansBySeq({ db, settings }: Services, run: UnsentRun): AsyncGenerator<[number, Span[]]> {
  if (run.isDeleted) return;
  yield [0, [spanOfRun(run, settings.publicUrl)]];
  // Any other run waits for no slot and calls nothing.
  if (run.type !== 'sandbox' || run.isReused) return;
  const log = new LogSpans(run);
  for await (const event of readTracedEvents(db, run)) yield [event.seq, log.read(event)];
}

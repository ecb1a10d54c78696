import { randomUUID } from 'node:crypto';
import { plain } from '../../domain/channel/message';
import { shorten } from '../../domain/common/text';
import { redactor } from '../../domain/secret/redaction';
import { type CollectorTest, linkToTrace } from '../../domain/trace/collector';
import { type Span, testSpan } from '../../domain/trace/span';
import { SendError } from '../../integrations/chat/network';
import { BadRequest, exportSpans, type OtlpEndpoint, type Rejection } from '../../integrations/otlp';
import {
  findCollectorById,
  noteRejection,
  noteSendResult,
  queueSending,
  type StoredCollector,
  unsealAccess,
} from '../../store/collectors';
import { type Job, type JobResult, retryNow } from '../../store/jobs';
import { markSent, selectUnsentRuns } from '../../store/unsent-runs';
import type { Services } from '../services';
import { batchesOf } from './batches';

const RUNS_AT_ONCE = 200;
/** Lets runs that end close together share a request. */
const GATHER_MS = 2000;
const MAX_RETRY_AFTER_MS = 10 * 60_000;
const MAX_REASON_LENGTH = 400;

/** A collector's one job. So one that is down is asked once for each pause, however many runs wait for it. */
export async function sendTraces(services: Services, { id, tries }: Job): Promise<JobResult> {
  const { db, log } = services;
  const collector = await findCollectorById(db, id);
  if (!collector) return { next: 'done' };
  const runs = await selectUnsentRuns(db, id, RUNS_AT_ONCE);

  try {
    for await (const { spans, through } of batchesOf(services, runs)) {
      const isAsRead = spans.length === 0 || (await deliver(services, collector, spans));
      await markSent(db, through);
      if (!isAsRead) break;
    }
  } catch (error) {
    if (!(error instanceof SendError)) throw error;
    const { message, failure } = error;
    if (!(await noteSendResult(db, collector, message))) return { next: 'wait' };
    if (message !== collector.lastError) log.warn({ collectorId: id, error: message }, 'Spans were not sent');
    return { next: 'retry', afterMs: Math.min(failure.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS) };
  }
  // A new job forgets the failed tries, so that the next outage begins with short pauses.
  if (tries > 1) await queueSending(db, collector);
  return { next: 'wait', afterMs: runs.length < RUNS_AT_ONCE ? GATHER_MS : 0 };
}

/** Returns whether the collector is still as it was read. */
async function deliver(services: Services, collector: StoredCollector, spans: Span[]): Promise<boolean> {
  const { db, log } = services;
  const endpoint = endpointOf(services, collector);
  const rejection = await exportSpans(endpoint, spans).catch(async (error: unknown) => {
    if (!(error instanceof BadRequest)) throw error;
    // OTLP forbids repeating such a request, and it would hold up all others. But a wrong setting gets 400 too.
    await exportSpans(endpoint, [testSpan(randomUUID(), Date.now())]);
    return { spans: spans.length, reason: error.message };
  });
  if (rejection) {
    const reason = reasonOf(rejection, endpoint);
    await noteRejection(db, collector.id, rejection.spans, reason);
    log.warn({ collectorId: collector.id, spans: rejection.spans, reason }, 'A collector has rejected spans');
  }
  return noteSendResult(db, collector, null);
}

/** Sends at once, without the queue, so that the answer can say what went wrong. */
export async function sendTestSpan(services: Services, collector: StoredCollector): Promise<CollectorTest> {
  const span = testSpan(randomUUID(), Date.now());
  let error: string | null = null;
  try {
    const endpoint = endpointOf(services, collector);
    const rejection = await exportSpans(endpoint, [span]);
    if (rejection) error = `The collector rejected the span: ${reasonOf(rejection, endpoint)}`;
  } catch (thrown) {
    if (!(thrown instanceof SendError)) throw thrown;
    error = thrown.message;
  }
  await noteSendResult(services.db, collector, error);
  if (!error) await retryNow(services.db, collector.id);
  return { error, traceId: span.traceId, url: linkToTrace(collector.traceUrl, span.traceId) };
}

function endpointOf({ secretsKey }: Services, collector: StoredCollector): OtlpEndpoint {
  const { endpoint: url, mayReachPrivate, lastError } = collector;
  if (!url) throw new SendError(lastError ?? 'It has no endpoint');
  const access = unsealAccess(secretsKey, collector);
  if (!access) {
    throw new SendError("Its headers do not open with this install's secrets key. Enter them again");
  }
  return { ...access, url, mayReachPrivate };
}

/** A server may repeat a header, or the token in it. */
function reasonOf({ reason }: Rejection, { headers }: OtlpEndpoint): string {
  const secrets = Object.entries(headers).flatMap(([name, whole]) =>
    [whole, ...whole.split(' ').slice(1)].map((value) => ({ name, value })),
  );
  return shorten(plain(redactor(secrets)(reason)), MAX_REASON_LENGTH);
}

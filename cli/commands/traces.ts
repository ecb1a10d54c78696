import type { RuntreeClient } from '../../client';
import { counted, paragraphs } from '../../domain/common/text';
import type { Collector, CollectorTest } from '../../domain/trace/collector';
import { MAX_HEADERS_BYTES, parseHeaders } from '../../domain/trace/headers';
import { readText } from '../input';
import { findRun } from '../lookup';
import { openOrganisation } from '../organisation';
import { type Paint, printable } from '../output';
import { ago, details } from '../render';
import { openSession, type Program, type Session } from '../session';

const NONE = 'No collector gets traces. `runtree traces set <endpoint>` names one.';

export function addTraceCommands(program: Program): void {
  const traces = program.command('traces').description('Send runs to an OpenTelemetry collector, as traces');

  traces
    .command('status', { isDefault: true })
    .description('Show where traces go, and the last error (the default)')
    .action(async () => {
      const { out, collectors } = await openCollectors(program);
      out.result(
        { items: collectors },
        (paint) => paragraphs(...collectors.map((each) => describe(each, paint))) || NONE,
      );
    });

  traces
    .command('set')
    .description("Set the organisation's collector")
    .argument('<endpoint>', 'of OTLP over HTTP, such as https://otel.example.com:4318')
    .option('--headers <file>', 'read lines of `Name: value` from a file, or from stdin for -')
    .option('--no-headers', 'remove the stored headers')
    .option('--trace-url <url>', 'where people read a trace, with {traceId} in it')
    .option('--no-trace-url', 'show no links to traces')
    .action(async (endpoint, { headers, traceUrl }) => {
      // The error for a missing file would print it.
      if (headers && /^[\w-]+(: |=)/.test(headers)) {
        throw new Error(
          'An argument shows in the process list. Give a file with the headers, or - to pipe them in.',
        );
      }
      const { client, out, organisation } = await openOrganisation(program);
      const lines = headers && (await readText(headers, MAX_HEADERS_BYTES));
      const collector = await client.call('POST /organisations/:id/collector', organisation.id, {
        endpoint,
        headers: lines === undefined ? undefined : parseHeaders(lines || '', '--headers'),
        traceUrl: traceUrl === false ? null : traceUrl,
      });
      const where = `The traces of ${printable(organisation.name)} go to ${collector.endpoint ?? ''}`;
      out.result(collector, () => `${where}. Try it with \`runtree traces test\`.`);
    });

  traces
    .command('test')
    .description('Send a test span to each collector now')
    .action(async () => {
      const { client, out, collectors } = await openCollectors(program);
      if (collectors.length === 0) throw new Error(NONE);
      const items = await Promise.all(
        collectors.map(async (each) => ({ collector: nameOf(each), ...(await test(client, each)) })),
      );
      const report = items
        .map(
          ({ collector, error, url, traceId }) =>
            `${collector}: ${error ?? `Sent the trace ${url ?? traceId}`}`,
        )
        .join('\n');
      if (items.some(({ error }) => error)) throw new Error(report);
      out.result({ items }, () => printable(report));
    });

  traces
    .command('remove')
    .description("Remove the organisation's collector, with what it has yet to get")
    .action(async () => {
      const { client, out, organisation } = await openOrganisation(program);
      await client.call('DELETE /organisations/:id/collector', organisation.id);
      out.result({ removed: true }, () => `Removed the collector of ${printable(organisation.name)}.`);
    });

  traces
    .command('find')
    .description("Print the link to a run's trace, or else its id")
    .argument('<run>')
    .action(async (id) => {
      const { client, out } = openSession(program);
      const trace = await client.call('GET /runs/:id/trace', (await findRun(client, id)).id);
      if (!trace.isTraced) throw new Error('This run has no trace, since no collector gets its spans.');
      out.result(trace, () => printable(trace.url ?? trace.traceId));
    });
}

/** The organisation's, and for the install's admin also the install's. */
async function openCollectors(program: Program): Promise<Session & { collectors: Collector[] }> {
  const { organisation, ...session } = await openOrganisation(program);
  const { client } = session;
  const { isInstallAdmin } = await client.me();
  const answers = [
    (organisation.isOwner || !isInstallAdmin) &&
      (await client.call('GET /organisations/:id/collector', organisation.id)),
    isInstallAdmin && (await client.call('GET /collector')),
  ];
  return { ...session, collectors: answers.flatMap((answer) => (answer && answer.collector) || []) };
}

function test(client: RuntreeClient, { organisationId }: Collector): Promise<CollectorTest> {
  return organisationId
    ? client.call('POST /organisations/:id/collector/test', organisationId)
    : client.call('POST /collector/test');
}

function nameOf({ organisationId }: Collector): string {
  return organisationId ? "The organisation's" : "The install's";
}

function describe(collector: Collector, paint: Paint): string {
  const { traceUrl, lastSentAt, pendingRuns, lastError, rejectedSpans, lastRejection } = collector;
  return details(paint, {
    Collector: nameOf(collector),
    Endpoint: collector.endpoint,
    Headers: collector.headerNames.join(', '),
    'Trace URL': traceUrl && printable(traceUrl),
    'Last sent': lastSentAt ? ago(lastSentAt) : 'never',
    Waiting: pendingRuns > 0 && counted(pendingRuns, 'run'),
    Error: lastError && paint.red(printable(lastError)),
    Rejected: rejectedSpans > 0 && `${counted(rejectedSpans, 'span')}. ${printable(lastRejection ?? '')}`,
  });
}

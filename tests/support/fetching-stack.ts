import { Stack } from './stack';
import { until } from './until';

export const FETCH_SECONDS = 1200;

/** A stack that reaches the registries as this machine does. */
export function fetchingStack(settings = {}) {
  const network = Object.entries(process.env).filter(([name]) =>
    /^(NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i.test(name),
  );
  return new Stack(undefined, { ...Object.fromEntries(network), ...settings }).up();
}

/** What a run printed itself, once it has succeeded. Fetching may take it minutes. */
export async function printedBy(run) {
  await until('the run to finish', async () => (await run.read()).finishedAt, FETCH_SECONDS);
  const events = await run.events();
  const { failure } = await run.read();
  if (failure) throw new Error([failure.message, ...events.map(({ text }) => text)].join('\n'));
  return events
    .filter(({ type, data }) => type === 'output' && data.stream === 'stdout')
    .map(({ text }) => text);
}

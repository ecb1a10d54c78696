import { randomUUID } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { until } from './until';
import { workflowFile } from './workflow';

const ECHO = `
  done: { kind: end, output: '\${{ inputs }}' }`;

/** A workflow that needs no container. By default it ends at once, with its inputs as its output. */
export async function saveWorkflow(api, { inputs = '{}', nodes = ECHO, project = undefined } = {}) {
  const projectId = (project ?? (await api.project())).id;
  return api.post('/workflows', { source: workflowFile(nodes, `inputs: ${inputs}`), projectId });
}

export function signed(secret, body, { id = randomUUID(), at = new Date() } = {}) {
  return {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, at, body),
  };
}

export async function addTrigger(api, definition) {
  const trigger = await api.postAnother('/triggers', definition);
  const path = `/triggers/${trigger.id}`;
  /** The oldest first. */
  const deliveries = async () => (await api.all(`${path}/deliveries?limit=200`)).reverse();

  return {
    ...trigger,
    path,
    deliveries,
    read: () => api.get(path),
    runs: async () =>
      (await api.all('/runs?parentRunId=none'))
        .filter(({ triggerContext }) => triggerContext.triggerId === trigger.id)
        .reverse(),
    /** The log, once it has that many entries and none is pending. */
    handled: (count) =>
      until(`${count} handled deliveries`, async () => {
        const log = await deliveries();
        return log.length >= count && log.every(({ status }) => status !== 'pending') && log;
      }),
    delivery: (what, fits) => until(what, async () => (await deliveries()).find(fits)),
    async call(payload, headers = undefined, query = '') {
      const body = typeof payload === 'string' ? payload : JSON.stringify(payload);
      const response = await fetch(trigger.hookUrl + query, {
        method: 'POST',
        headers: { connection: 'close', ...(headers ?? signed(trigger.secret, body)) },
        body,
      });
      return { status: response.status, headers: response.headers, body: await response.json() };
    },
  };
}

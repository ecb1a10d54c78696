import { randomUUID } from 'node:crypto';
import { flatten } from '../../domain/run/tree';
import { until } from './until';

/** A command node, in YAML's flow style. `more` is further keys. */
export const sh = (script, more = '') =>
  `{ kind: agent, agent: command, prompt: ${JSON.stringify(script)}, ${more} }`;

/** A workflow file from its nodes, which may be indented by any amount, and what stands before them. */
export const workflowFile = (nodes, head = '', name = `test-${randomUUID()}`) =>
  `name: ${name}\n${head}\nnodes:${nodes}\n`;

export async function startSource(api, source, { project = undefined, ...start } = {}) {
  const { id } = await api.post('/workflows', { source, projectId: (project ?? (await api.project())).id });
  return workflowHandle(api, await api.post(`/workflows/${id}/runs`, start));
}

export function startWorkflow(api, nodes, { head = '', ...start } = {}) {
  return startSource(api, workflowFile(nodes, head), start);
}

export function workflowHandle(api, run) {
  const handle = api.handle(run);
  const tree = () => api.get(`/runs/${run.id}/tree`);
  const runsOf = async (nodeId) => flatten(await tree()).filter((each) => each.nodeId === nodeId);

  /** The latest run of the node, once it has that status. */
  const at = (nodeId, status = 'waiting') =>
    until(`${nodeId} to be ${status}`, async () =>
      (await runsOf(nodeId)).findLast((each) => each.status === status),
    );

  return Object.assign(handle, {
    tree,
    runsOf,
    at,
    node: async (nodeId) => (await runsOf(nodeId)).at(-1),
    outputOf: async (nodeId) => api.handle((await runsOf(nodeId)).at(-1)).texts('output'),
    decide: async (nodeId, choice, comment?) =>
      api.post(`/runs/${(await at(nodeId)).id}/decision`, { choice, comment }),
    replay: async (body = {}) => workflowHandle(api, await api.post(`/runs/${run.id}/replay`, body)),
    /** Once it has ended: each child as `node:outcome`. */
    async path() {
      await handle.finished();
      return pathOf(await tree());
    },
  });
}

export const pathOf = ({ children }) =>
  children.map(({ nodeId, outcome, status }) => `${nodeId}:${outcome ?? status}`);

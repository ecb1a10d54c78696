import { until } from './until';
import { workflowHandle } from './workflow';

/**
 * Hands over `items`, which are scripts unless `agent` or `profileId` says otherwise. They are a list as the API takes
 * it, or a map from each key to its prompt or its other fields. `verify: undefined` leaves that to the project.
 */
export async function startBatch(api, items, { project = undefined, ...settings } = {}) {
  const list = Array.isArray(items)
    ? items
    : Object.entries(items).map(([key, item]) => ({
        key,
        ...(typeof item === 'string' ? { prompt: item } : item),
      }));
  const body = {
    projectId: (project ?? (await api.project())).id,
    agent: settings.profileId ? undefined : 'command',
    verify: { test: 'true' },
    items: list,
    ...settings,
  };
  return batchHandle(api, await api.post('/batches', body));
}

export function batchHandle(api, run) {
  const handle = workflowHandle(api, run);
  const batch = () => api.get(`/runs/${run.id}/batch`);
  const item = async (key) => (await batch()).items.find((each) => each.key === key);
  const states = async () => Object.fromEntries((await batch()).items.map(({ key, state }) => [key, state]));

  /** Waits for what `find` finds, but no longer than the batch lasts. */
  async function reached(what, find) {
    const { found, ended } = await until(
      what,
      async () => {
        const ended = await handle.read().then((now) => now.finishedAt && now);
        const found = await find();
        return (found || ended) && { found, ended };
      },
      100,
    );
    if (found) return found;
    const why = JSON.stringify([ended.message, ended.failure, (await batch()).items]);
    throw new Error(`The batch ${ended.status} while waiting for ${what}: ${why}`);
  }

  /** The human run that waits, other than the one given. */
  const approval = async (before?) => {
    const id = await reached('an approval', async () => {
      const { approvalId } = await batch();
      return approvalId !== before?.id && approvalId;
    });
    return api.get(`/runs/${id}`);
  };
  const decide = async (decision) => api.post(`/runs/${(await approval()).id}/decision`, decision);

  return Object.assign(handle, {
    /** As `GET /runs/:id/batch` answers. */
    batch,
    item,
    /** By key. */
    states,
    approval,
    approve: (more = {}) => decide({ choice: 'approve', ...more }),
    reject: (more = {}) => decide({ choice: 'reject', ...more }),
    /** The item, once it is in that state. */
    itemIs: (key, state) =>
      reached(`${key} to be ${state}`, async () => {
        const found = await item(key);
        return found.state === state && found;
      }),
  });
}

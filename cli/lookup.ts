// Finds things by the start of their id, or a project by its name.
import type { RuntreeClient } from '../client';
import type { Channel } from '../domain/channel/channel';
import type { Page } from '../domain/common/page';
import { type IssueLink, linkTo } from '../domain/forge/issue';
import type { Profile } from '../domain/agent/profile';
import type { Project } from '../domain/project/project';
import { shortId } from '../domain/run/figures';
import type { Run } from '../domain/run/run';
import type { Task } from '../domain/task/task';
import type { Trigger } from '../domain/trigger/trigger';
import type { Workflow } from '../domain/workflow/saved';

const ID_PREFIX = /^[0-9a-f][0-9a-f-]{0,35}$/i;
const SHOWN_CANDIDATES = 5;

export async function findRunOrTask(client: RuntreeClient, idPrefix: string): Promise<Run | Task> {
  const query = { idPrefix, limit: SHOWN_CANDIDATES };
  const pages = ID_PREFIX.test(idPrefix)
    ? await Promise.all([
        client.runs(query),
        client.tasks({ ...query, archived: 'any', includeNodes: 'true' }),
      ])
    : [];
  const found = pages.flatMap((page): (Run | Task)[] => page.items);
  const describe = (item: Run | Task): string => `${isRun(item) ? 'run' : 'task'} ${item.id}  ${item.title}`;
  return only(found, idPrefix, 'run or task', describe);
}

export function isRun(item: Run | Task | Project): item is Run {
  return 'kind' in item;
}

/** Given a task's id, finds its latest run. */
export async function findRun(client: RuntreeClient, idPrefix: string): Promise<Run> {
  const found = await findRunOrTask(client, idPrefix);
  return isRun(found) ? found : latestRunOf(client, found);
}

function latestRunOf(client: RuntreeClient, task: Task): Promise<Run> {
  if (task.latestRunId) return client.run(task.latestRunId);
  throw new Error(`The task has not run yet. Start it with \`runtree restart ${shortId(task)}\`.`);
}

/** Given a task's id, finds its newest run that has not ended, since a replay may have ended beside it. Or else its latest. */
export async function findActiveRun(client: RuntreeClient, idPrefix: string): Promise<Run> {
  const found = await findRunOrTask(client, idPrefix);
  if (isRun(found)) return found;
  const { items } = await client.runs({ taskId: found.id, status: 'queued,running,waiting', limit: 1 });
  return items[0] ?? latestRunOf(client, found);
}

/** Given a run's id, finds its task. */
export async function findTask(client: RuntreeClient, idPrefix: string): Promise<Task> {
  const found = await findRunOrTask(client, idPrefix);
  if (!isRun(found)) return found;
  if (!found.taskId) throw new Error(`A ${found.kind} run has no task.`);
  return client.task(found.taskId);
}

export async function findProject(client: RuntreeClient, nameOrId: string): Promise<Project> {
  const items = await byNameOrId(nameOrId, (query) => client.projects({ ...query, archived: 'any' }));
  const active = items.filter((project) => !project.archivedAt);
  const candidates = active.length > 0 ? active : items;
  return only(candidates, nameOrId, 'project', ({ id, repoUrl }) => `${id}  ${repoUrl}`);
}

/** A project's name comes first, since it may look like the start of an id. */
export async function findProjectOrRun(client: RuntreeClient, nameOrId: string): Promise<Project | Run> {
  const projects = await byNameOrId(nameOrId, (query) => client.projects({ ...query, archived: 'any' }));
  const isProject = projects.some(({ name }) => name === nameOrId) || !ID_PREFIX.test(nameOrId);
  if (isProject) return findProject(client, nameOrId);
  if (projects.length === 0) return findRun(client, nameOrId);
  const { items: runs } = await client.runs({ idPrefix: nameOrId, limit: SHOWN_CANDIDATES });
  const describe = (item: Project | Run): string =>
    isRun(item) ? `run ${item.id}  ${item.title}` : `project ${item.id}  ${item.name}`;
  return only([...projects, ...runs], nameOrId, 'run or project', describe);
}

export async function findProfile(
  client: Pick<RuntreeClient, 'profiles'>,
  nameOrId: string,
): Promise<Profile> {
  const items = await byNameOrId(nameOrId, client.profiles);
  return only(items, nameOrId, 'profile', ({ id, name }) => `${id}  ${name}`);
}

export async function findChannel(client: RuntreeClient, nameOrId: string): Promise<Channel> {
  const items = await byNameOrId(nameOrId, client.channels);
  return only(items, nameOrId, 'channel', ({ id, name }) => `${id}  ${name}`);
}

export async function findSavedWorkflow(client: RuntreeClient, name: string): Promise<Workflow | undefined> {
  return (await client.workflows({ name })).items[0];
}

export async function findTrigger(client: RuntreeClient, nameOrId: string): Promise<Trigger> {
  const items = await byNameOrId(nameOrId, client.triggers);
  return only(items, nameOrId, 'trigger', ({ id, description }) => `${id}  ${description}`);
}

async function byNameOrId<Item>(
  nameOrId: string,
  list: (query: { name?: string; idPrefix?: string }) => Promise<Page<Item>>,
): Promise<Item[]> {
  const { items } = await list({ name: nameOrId });
  return items.length === 0 && ID_PREFIX.test(nameOrId) ? (await list({ idPrefix: nameOrId })).items : items;
}

function only<Item>(found: Item[], wanted: string, thing: string, describe: (item: Item) => string): Item {
  const [first, second] = found;
  if (!first) {
    throw new Error(`No ${thing} matches "${wanted}". \`runtree ${thing.replace(/ .*/, '')}s\` lists them.`);
  }
  if (!second) return first;
  throw new Error(
    `"${wanted}" is ambiguous. Give more of the id:\n${found.map((item) => `  ${describe(item)}`).join('\n')}`,
  );
}

/** The title is optional, so a project without a forge, or a closed issue, keeps the bare link. */
export async function withTitle(
  client: RuntreeClient,
  projectId: string,
  link: IssueLink,
): Promise<IssueLink> {
  if (!link.number) return link;
  const page = await client.issues(projectId, { search: `#${link.number}` }).catch(() => undefined);
  const found = page?.items.find(({ number, url }) => number === link.number && url === (link.url ?? url));
  return found ? linkTo(found) : link;
}

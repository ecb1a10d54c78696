// Finds what someone has named in a chat.
import type { Scope } from '../../domain/common/shapes';
import type { Profile } from '../../domain/agent/profile';
import type { Project } from '../../domain/project/project';
import { Refusal } from '../../domain/common/refusal';
import { inEffect } from '../../domain/common/shared';
import { RunQuery } from '../../domain/run/requests';
import type { Run } from '../../domain/run/run';
import { type Task, TaskQuery } from '../../domain/task/task';
import type { Workflow } from '../../domain/workflow/saved';
import type { Db } from '../../store/database';
import { loadProfiles } from '../../store/profiles';
import { selectProjects } from '../../store/projects';
import { readRun, selectRuns } from '../../store/runs';
import { selectTasks } from '../../store/tasks';
import { selectWorkflows } from '../../store/workflows';

/** Fewer digits would too often hit a run that was not meant. */
const ID_PREFIX = /^[0-9a-f][0-9a-f-]{3,35}$/i;
const ALL = { limit: 200 };
const TASKS = TaskQuery.parse(ALL);
const SHOWN_NAMES = 15;

/** A task stands for its latest run. */
export async function findRun(db: Db, scope: Scope, typed: string): Promise<Run> {
  if (!ID_PREFIX.test(typed)) {
    throw new Refusal(
      'invalid',
      "Give at least the first 4 characters of a run's id. The command status lists them.",
    );
  }
  const query = { idPrefix: typed.toLowerCase(), limit: 2 };
  const runs = await selectRuns(db, scope, RunQuery.parse(query));
  const tasks = await selectTasks(db, scope, { ...TASKS, ...query });
  const ids = [
    ...runs.items.map(({ id }) => id),
    ...tasks.items.flatMap(({ latestRunId }) => latestRunId ?? []),
  ];
  return readRun(db, scope, only(ids, typed, 'run'));
}

export async function findWorkflowOrTask(db: Db, scope: Scope, typed: string): Promise<Workflow | Task> {
  const [exact] = (await selectWorkflows(db, scope, { ...ALL, name: typed })).items;
  if (exact) return exact;

  const { items: workflows } = await selectWorkflows(db, scope, ALL);
  const titled = await selectTasks(db, scope, { ...TASKS, search: typed });
  const byId = ID_PREFIX.test(typed)
    ? await selectTasks(db, scope, { ...TASKS, idPrefix: typed.toLowerCase() })
    : undefined;
  const found = [
    ...named(workflows, typed),
    ...titled.items.filter(({ title }) => same(title, typed)),
    ...(byId?.items ?? []),
  ];
  return only(found, typed, 'workflow or task', workflows);
}

export async function findProject(db: Db, scope: Scope, typed: string): Promise<Project> {
  const { items } = await selectProjects(db, scope, { ...ALL, archived: 'false' });
  return only(named(items, typed), typed, 'project', items);
}

export async function findProfile(db: Db, scope: Scope, typed: string): Promise<Profile> {
  const profiles = inEffect(await loadProfiles(db, scope));
  return only(named(profiles, typed), typed, 'profile', profiles);
}

/** Phones capitalise the first letter, so case counts only where it tells two apart. */
function named<Item extends { id: string; name: string }>(items: Item[], typed: string): Item[] {
  const exact = items.filter(({ name }) => name === typed);
  const hasId = ({ id }: Item): boolean => ID_PREFIX.test(typed) && id.startsWith(typed.toLowerCase());
  return exact.length > 0 ? exact : items.filter((item) => same(item.name, typed) || hasId(item));
}

function same(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

function only<Item>(
  [first, second]: Item[],
  typed: string,
  thing: string,
  known: { name: string }[] = [],
): Item {
  if (second) {
    throw new Refusal('invalid', `"${typed}" fits more than one ${thing}. Give its id, or more of it.`);
  }
  if (first) return first;
  const names = known.slice(0, SHOWN_NAMES).map(({ name }) => name);
  throw new Refusal(
    'not_found',
    `No ${thing} matches "${typed}".${names.length > 0 ? ` Try: ${names.join(', ')}.` : ''}`,
  );
}

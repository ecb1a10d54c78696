// Reads all that a batch is made from. The cheap checks come first, so that a mistake costs the forge no calls.
import type { Profile } from '../../domain/agent/profile';
import {
  type Draft,
  type Entry,
  readList,
  refusalOf,
  refuseIfTooMany,
  repeatedIssues,
  withKeys,
} from '../../domain/batch/backlog';
import { agentFor, profileIn } from '../../domain/batch/item-agent';
import { readyAt } from '../../domain/batch/ready-by';
import type { BatchInput } from '../../domain/batch/request';
import { refuseIfArchived } from '../../domain/common/archiving';
import { invalid } from '../../domain/common/refusal';
import { CommitId, type Scope } from '../../domain/common/shapes';
import { issueNumberIn } from '../../domain/forge/issue';
import { locateForge, repositoryOf } from '../../domain/forge/location';
import type { Project } from '../../domain/project/project';
import type { Verify } from '../../domain/sandbox/environment';
import type { Item } from '../../domain/batch/batch';
import { inProject } from '../../domain/secret/limits';
import { type Remote, resolveRef } from '../../integrations/git/remote';
import { loadProfiles } from '../../store/profiles';
import { readProject } from '../../store/projects';
import { withStartCommits } from '../environment/commits';
import { refuseWithoutConsent } from '../environment/require-consent';
import { ANY_REGISTRY, findConfigFile, workOutEnvironment } from '../environment/work-out';
import { askForge } from '../issues/search';
import { projectRemote } from '../projects/remote';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { blame } from '../tasks/save';
import { BacklogIssues } from './backlog-issues';
import { skipTriedIssues, skipWorkInHand } from './in-hand';
import { readSubtasks } from './subtasks';

export interface Backlog {
  project: Project;
  profiles: Profile[];
  title?: string;
  entries: Entry[];
  commit: string;
  verify: Verify;
  readyBy: string | null;
}

/** With `earlier`, those items of another batch stand in place of the input's. */
export async function readBacklog(
  services: Services,
  requester: Requester,
  input: BatchInput,
  earlier?: Item[],
): Promise<Backlog> {
  const { db } = services;
  const { taskId, label, ref } = input;
  const project = await readProject(db, requester, input.projectId).catch(blame('projectId'));
  refuseIfArchived('project', project);
  const listed = earlier ? entriesOf(earlier, project) : listedIn(input, project);
  const readyBy = input.readyBy ? readyAt(input.readyBy, input.timezone ?? 'UTC', Date.now()) : null;
  const profiles = await loadProfiles(db, requester);
  profileIn(input, [], profiles);

  const isUnattended = (requester.origin?.kind ?? 'manual') !== 'manual';
  const checked = async (entries: Entry[]): Promise<Entry[]> => {
    const inHand = await skipWorkInHand(db, project, entries);
    const marked = isUnattended ? await skipTriedIssues(db, project, inHand) : inHand;
    refuseIfTooMany(marked);
    const repeated = repeatedIssues(marked.filter(({ skip }) => !skip));
    if (repeated.length > 0) throw refusalOf(repeated);
    for (const entry of marked) if (!entry.skip) agentFor(entry, input, profiles);
    return marked;
  };
  const subtasks = taskId ? await readSubtasks(db, requester, project, { taskId, ref }) : undefined;
  let entries = await checked(withKeys([...listed, ...(subtasks?.drafts ?? [])]));
  const start = await readStart(services, requester, project, input);

  if (label ?? (locateForge(project) && entries.some(({ number }) => number))) {
    entries = await askForge(services, requester, project, async (forge) => {
      const issues = new BacklogIssues(forge, isUnattended ? { label } : undefined);
      return issues.complete(
        label ? await checked(withMore(entries, await issues.labelled(label))) : entries,
      );
    });
  }
  refuseIfUnsaid(entries);
  return { project, profiles, readyBy, ...start, entries, title: input.title ?? subtasks?.title };
}

function listedIn(input: BatchInput, project: Project): Entry[] {
  const { entries, findings } = readList(input, repositoryOf(project));
  if (findings.length > 0) throw refusalOf(findings);
  return entries;
}

function entriesOf(items: Item[], project: Project): Entry[] {
  return items.map(({ overrides, handover, ...item }) => ({
    ...item,
    path: ['items', item.key],
    own: overrides,
    number: item.issue ? issueNumberIn(repositoryOf(project), item.issue) : undefined,
  }));
}

function withMore(entries: Entry[], labelled: Draft[]): Entry[] {
  const named = new Set(entries.map(({ number }) => number));
  return withKeys([...entries, ...labelled.filter(({ number }) => !named.has(number))]);
}

function refuseIfUnsaid(entries: Entry[]): void {
  const unsaid = entries.filter(({ prompt, handover, skip }) => !prompt && !handover && !skip);
  const message = "needs a prompt, since Runtree reads only the issues on the project's own forge";
  if (unsaid.length > 0) throw refusalOf(unsaid.map(({ path }) => ({ path, message })));
}

export function readStart(
  services: Services,
  scope: Scope,
  project: Project,
  input: BatchInput,
): Promise<Pick<Backlog, 'commit' | 'verify'>> {
  return withStartCommits(services, scope, project, input, async ({ origin, trusted }) => {
    const { id } = await origin();
    if (
      input.ref &&
      !(await isBranch(await projectRemote(services, inProject(scope, project), project), input.ref))
    ) {
      throw invalid('ref', 'must be a branch, since the batch lands on it');
    }
    const commit = await trusted();
    const sources = {
      project,
      stored: project,
      file: await findConfigFile(commit),
      npmRegistry: ANY_REGISTRY,
    };
    const environment = commit && (await workOutEnvironment({ ...sources, commit })).environment;
    if (environment) refuseWithoutConsent(project.id, environment.needsConsent);

    const verify = input.verify ?? environment?.verify.value ?? project.verify ?? {};
    if (Object.keys(verify).length > 0) return { commit: id, verify };
    throw invalid(
      'verify',
      'is needed, since there is nothing to verify. Name the commands that check the code, for the batch or for its project',
    ).withSteps({ action: 'edit', of: 'project', id: project.id, field: 'verify' });
  });
}

async function isBranch(remote: Remote, ref: string): Promise<boolean> {
  return !CommitId.safeParse(ref).success && (await resolveRef(remote, ref)).name.startsWith('refs/heads/');
}

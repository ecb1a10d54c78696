// Hands a backlog over. The repository and the forge are read first, and the batch is then recorded in one transaction.
import {
  describeSkipped,
  type Entry,
  readList,
  refusalOf,
  selectEntries,
  titleFor,
} from '../../domain/batch/backlog';
import type { Item, Skipped } from '../../domain/batch/batch';
import { agentFor, profileIn } from '../../domain/batch/item-agent';
import { readyAt } from '../../domain/batch/ready-by';
import { type BatchInput, BatchPlan } from '../../domain/batch/request';
import type { Profile } from '../../domain/agent/profile';
import { refuseIfArchived } from '../../domain/common/archiving';
import { invalid, Refusal } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { repositoryOf } from '../../domain/forge/location';
import type { Project } from '../../domain/project/project';
import type { Run } from '../../domain/run/run';
import { type BatchSpec, SourceSpec } from '../../domain/run/spec';
import type { Verify } from '../../domain/sandbox/environment';
import { titleOf } from '../../domain/task/task';
import { whyNobodyCanDecide } from '../../domain/workflow/check-approvers';
import { selectMembers } from '../../store/members';
import { loadProfiles } from '../../store/profiles';
import { readProject } from '../../store/projects';
import { withStartCommits } from '../environment/commits';
import { refuseWithoutConsent } from '../environment/require-consent';
import { ANY_REGISTRY, findConfigFile, workOutEnvironment } from '../environment/work-out';
import { acceptRun, findAccepted, type Requester } from '../runs/accept';
import { refuseKeptOutSecrets } from '../secrets/sandbox-secrets';
import type { Services } from '../services';
import { blame } from '../tasks/save';

/** For a schedule this is a quiet night, and no failure. */
export class NothingToDo extends Refusal {}

/** All that is known before the transaction. */
interface Backlog {
  project: Project;
  profiles: Profile[];
  entries: Entry[];
  commit: string;
  verify: Verify;
  readyBy: string | null;
}

export async function startBatch(services: Services, requester: Requester, input: BatchInput): Promise<Run> {
  const request = ['batch', input];
  // By now the issues of a repeated request are in work, or closed.
  const earlier = await findAccepted(services.db, requester, request);
  if (earlier) return earlier;

  const backlog = await readBacklog(services, requester, input);
  return acceptRun(services, requester, request, async (tx) => {
    const spec = specOf(input, backlog);
    if (spec.items.length === 0) throw new NothingToDo('conflict', whyNothing(input, spec.skipped));
    return { kind: 'workflow', projectId: input.projectId, attempt: 1, spec };
  });
}

/** A dry run. It is refused for whatever the batch would be, except for having nothing to do. */
export async function previewBatch(
  services: Services,
  requester: Requester,
  input: BatchInput,
): Promise<BatchPlan> {
  const backlog = await readBacklog(services, requester, input);
  const spec = specOf(input, backlog);
  await refuseKeptOutSecrets(services.db, requester, { spec });
  const warning =
    input.approvers && whyNobodyCanDecide(input.approvers, await selectMembers(services.db, requester));
  return BatchPlan.parse({ ...spec, commit: backlog.commit, warnings: warning ? [warning] : [] });
}

/** The cheap checks come first, so that a mistake costs the forge no calls. */
async function readBacklog(services: Services, requester: Requester, input: BatchInput): Promise<Backlog> {
  const { db } = services;
  const project = await readProject(db, requester, input.projectId).catch(blame('projectId'));
  refuseIfArchived('project', project);
  const { entries, findings } = readList(input, repositoryOf(project));
  if (findings.length > 0) throw refusalOf(findings);
  const readyBy = input.readyBy ? readyAt(input.readyBy, input.timezone ?? 'UTC', Date.now()) : null;
  const profiles = await loadProfiles(db, requester);
  profileIn(input, [], profiles);
  for (const entry of entries) agentFor(entry, input, profiles);

  const start = await readStart(services, requester, project, input);
  return { project, profiles, readyBy, ...start, entries };
}

function readStart(
  services: Services,
  scope: Scope,
  project: Project,
  input: BatchInput,
): Promise<Pick<Backlog, 'commit' | 'verify'>> {
  return withStartCommits(services, scope, project, input, async ({ origin, trusted }) => {
    const { id } = await origin();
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
      'there is nothing to verify, and a batch lands only what is verified. Name the commands that check the code, for the batch or for its project',
    ).withSteps({ action: 'edit', of: 'project', id: project.id, field: 'verify' });
  });
}

function specOf(
  input: BatchInput,
  { project, profiles, entries, verify, readyBy }: Backlog,
): BatchSpec & { skipped: Skipped[] } {
  const { chosen, skipped } = selectEntries(entries);
  const items = chosen.map((entry): Item => {
    const { key, prompt, issue, handover, taskId, needs } = entry;
    const overrides = agentFor(entry, input, profiles);
    return { key, title: titleFor(entry), prompt, issue, handover, taskId, needs, overrides };
  });
  return {
    type: 'batch',
    title: input.title ?? titleOfAll(items),
    ...SourceSpec.parse({ ...project, ref: input.ref ?? null, snapshotId: null, issue: null }),
    items,
    skipped,
    verify,
    require: input.require ?? [],
    approvers: input.approvers ?? null,
    concurrency: input.concurrency ?? null,
    budgetUsd: input.budget?.usd ?? null,
    readyBy,
    land: input.land ?? 'pull_request',
  };
}

function titleOfAll([first, ...others]: Item[]): string {
  if (!first) return 'Nothing to do';
  return others.length > 0 ? `${titleOf(first.title)}, and ${others.length} more` : first.title;
}

function whyNothing({ label }: BatchInput, skipped: Skipped[]): string {
  if (skipped.length > 0) return `There is nothing to do, since all is skipped. ${describeSkipped(skipped)}`;
  return label ? `No open issue has the label ${label}.` : 'The task has no subtasks.';
}

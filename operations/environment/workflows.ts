// A repository's workflows are read from the same commit as its settings file, and are never saved in the workspace.
import type { Profile } from '../../domain/agent/profile';
import type { Page } from '../../domain/common/page';
import { conflict, type FieldError, Refusal } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { InvalidFile, type PinnedConfig, tooLargeFile } from '../../domain/environment/config';
import { together, withoutConsent } from '../../domain/environment/consent';
import { namedByWorkflow } from '../../domain/environment/named-by-workflow';
import {
  MAX_REPO_WORKFLOWS,
  type RepoWorkflow,
  type RepoWorkflowRunInput,
  workflowFileName,
  WORKFLOWS_FOLDER,
} from '../../domain/environment/workflows';
import type { Project } from '../../domain/project/project';
import type { Run } from '../../domain/run/run';
import { MAX_WORKFLOW_BYTES } from '../../domain/sandbox/limits';
import { CHANGE } from '../../domain/workflow/built-in';
import { warningsOf } from '../../domain/workflow/check';
import { checkAgents } from '../../domain/workflow/check-agents';
import { linkedNodes, type NamedDefinition, publishes } from '../../domain/workflow/definition';
import { suggest } from '../../domain/workflow/findings';
import { type Library, link } from '../../domain/workflow/link';
import { readWorkflow, type ReadWorkflow } from '../../domain/workflow/read';
import type { Db } from '../../store/database';
import { loadProfiles } from '../../store/profiles';
import { readProject } from '../../store/projects';
import { acceptRun, type Requester } from '../runs/accept';
import type { Services } from '../services';
import { libraryOf } from '../workflows/save';
import { planRoot, refuseIfScript, rootSpec } from '../workflows/start';
import { planChange } from '../workflows/start-change';
import { type Commit, type Start, withStartCommits } from './commits';
import { refuseWithoutConsent } from './require-consent';
import { findConfigFile } from './work-out';

interface WorkflowFile extends Pick<RepoWorkflow, 'name' | 'path' | 'commit' | 'source'>, ReadWorkflow {
  definition?: NamedDefinition;
}

export async function listRepoWorkflows(
  services: Services,
  scope: Scope,
  projectId: string,
  start: Start,
): Promise<Page<RepoWorkflow>> {
  const project = await readProject(services.db, scope, projectId);
  return withStartCommits(services, scope, project, start, async ({ trusted }) => {
    const found = await findWorkflows(services.db, scope, project, await trusted());
    return { items: found.map(({ shown }) => shown), nextCursor: null };
  });
}

export async function startRepoWorkflow(
  services: Services,
  requester: Requester,
  { projectId, name }: { projectId: string; name: string },
  input: RepoWorkflowRunInput,
): Promise<Run> {
  const project = await readProject(services.db, requester, projectId);
  const own = await findRepoWorkflow(services, requester, project, name, input);
  return acceptRun(services, requester, ['repo-workflow', projectId, name, input], async (tx) => {
    if (!own) return planChange(tx, requester, project, input);
    await refuseIfScript(tx, requester, input.overrides);
    const spec = rootSpec(project, own.linked, input);
    return { ...(await planRoot(tx, requester, projectId, spec, input)), repoConfig: own.repoConfig };
  });
}

/** Undefined for the built-in workflow, unless the repository has its own of that name. */
export function findRepoWorkflow(
  services: Services,
  scope: Scope,
  project: Project,
  name: string,
  start: Start,
): Promise<{ linked: NamedDefinition; repoConfig: PinnedConfig } | undefined> {
  return withStartCommits(services, scope, project, start, async ({ trusted }) => {
    const commit = await trusted();
    const chosen = choose(await findWorkflows(services.db, scope, project, commit), name);
    if (!chosen) return undefined;
    const { shown, linked } = chosen;
    if (!linked) throw new InvalidFile(shown.path, shown.errors);
    refuseWithoutConsent(project.id, shown.needsConsent);
    return { linked, repoConfig: { file: await findConfigFile(commit) } };
  });
}

interface Found {
  shown: RepoWorkflow;
  /** Absent if the file has errors. */
  linked?: NamedDefinition;
}

function choose(found: Found[], name: string): Found | undefined {
  const chosen =
    found.find(({ shown }) => shown.name === name) ??
    found.find(({ shown }) => workflowFileName(shown.path) === name);
  if (chosen || name === CHANGE) return chosen;
  const hint = suggest(name, [...found.map(({ shown }) => shown.name), CHANGE]);
  throw new Refusal('not_found', `The repository has no workflow ${name} in ${WORKFLOWS_FOLDER}. ${hint}`);
}

async function findWorkflows(
  db: Db,
  scope: Scope,
  project: Project,
  commit: Commit | undefined,
): Promise<Found[]> {
  const files = commit ? await readFiles(commit) : [];
  const profiles = await loadProfiles(db, scope);
  // `uses` means the file beside it before a saved workflow, also while that file is broken.
  const library = await libraryOf(db, scope);
  for (const { name, definition } of files) {
    if (definition) library.set(name, definition);
    else library.delete(name);
  }
  return files.map((file) => {
    const twin = files.find(({ name, path }) => name === file.name && path !== file.path);
    const clash = twin
      ? [file.locate({ path: ['name'], message: `is also that of ${twin.path}. Rename one.` })]
      : [];
    return check({ ...file, errors: [...file.errors, ...clash] }, { project, library, profiles });
  });
}

async function readFiles({ id: commit, files }: Commit): Promise<WorkflowFile[]> {
  const paths = files.paths.filter(workflowFileName);
  if (paths.length > MAX_REPO_WORKFLOWS) {
    throw conflict(
      `${WORKFLOWS_FOLDER} has ${paths.length} workflows, and the limit is ${MAX_REPO_WORKFLOWS}.`,
    );
  }
  const read: WorkflowFile[] = [];
  for (const path of paths) {
    const source = await files.read(path, MAX_WORKFLOW_BYTES);
    const { definition, errors, locate } = readWorkflow(source ?? '');
    read.push({
      name: definition?.name ?? workflowFileName(path) ?? path,
      path,
      commit,
      source: source ?? '',
      definition: definition && { ...definition, path, commit },
      errors: source === undefined ? [tooLargeFile(MAX_WORKFLOW_BYTES)] : errors,
      locate,
    });
  }
  return read;
}

function check(
  { definition, errors, locate, ...file }: WorkflowFile,
  { project, library, profiles }: { project: Project; library: Library; profiles: Profile[] },
): Found {
  const refused = (reasons: FieldError[]): Found => ({
    shown: {
      ...file,
      description: null,
      inputs: {},
      publishes: false,
      warnings: [],
      errors: reasons,
      needsConsent: together(),
    },
  });
  if (!definition || errors.length > 0) return refused(errors);
  const { linked, findings } = link(definition, library);
  const faults = [...findings, ...checkAgents(definition, profiles)];
  if (faults.length > 0) return refused(faults.map(locate));

  const spec = rootSpec(project, linked, { ref: null, snapshotId: null });
  const shown = {
    ...file,
    description: definition.description ?? null,
    inputs: definition.inputs,
    publishes: linkedNodes(linked.nodes).some(publishes),
    warnings: warningsOf(definition).map(locate),
    errors: [],
    needsConsent: withoutConsent(namedByWorkflow(spec, profiles), project),
  };
  return { shown, linked };
}

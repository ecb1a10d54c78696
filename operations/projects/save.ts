import { archiveChange } from '../../domain/common/archiving';
import { nameAndId, refuseIfNameTaken } from '../../domain/common/names';
import { type Actor, patched, type Scope } from '../../domain/common/shapes';
import { type Consent, withoutConsent } from '../../domain/environment/consent';
import { type FailureCode, RunFault } from '../../domain/run/failure';
import { ForgeError } from '../../domain/forge/forge';
import { checkForgeFits } from '../../domain/forge/location';
import { opensPrivateAddresses } from '../../domain/network/hosts';
import {
  checkCredentialFits,
  type Project,
  PROJECT_DEFAULTS,
  ProjectChanges,
  type ProjectInput,
  type ProjectSettings,
} from '../../domain/project/project';
import { conflict, forbidden, invalid, type Refusal, validate } from '../../domain/common/refusal';
import { locateRepo } from '../../domain/project/repo-url';
import { setSecretNamedIn } from '../../domain/run/next-steps';
import { inProject, type ProjectScope } from '../../domain/secret/limits';
import { resolveRef } from '../../integrations/git/remote';
import {
  insertProject,
  lockProject,
  lockProjectNames,
  readProject,
  updateProject,
} from '../../store/projects';
import { projectForge, projectRemote } from './remote';
import { refuseSecretsOfOthers } from '../secrets/objections';
import type { Services } from '../services';

const FIELD_AT_FAULT: Partial<Record<FailureCode, string>> = {
  repo_auth: 'credential',
  secret_missing: 'credential.secret',
  secret_unreadable: 'credential.secret',
  secret_limited: 'credential.secret',
  branch_missing: 'baseBranch',
};

export async function createProject(services: Services, actor: Actor, input: ProjectInput): Promise<Project> {
  const { checksConnection = true, changes } = readVerify(input);
  const settings = { ...PROJECT_DEFAULTS, ...changes };
  checkMayUseRepo(actor, settings.repoUrl);
  checkMayAllowHosts(actor, settings.allowedHosts);
  checkCredentialFits(settings);
  checkForgeFits(settings);
  // A project must exist before a secret can be limited to it, so one that is saved unchecked may name any.
  if (checksConnection) {
    await refuseSecretsOfOthers(services.db, actor, settings);
    await checkConnection(services, inProject(actor, { id: null }), settings);
  }
  return services.db.$transaction(async (tx) => {
    refuseIfNameTaken('project', settings.name, await lockProjectNames(tx, actor));
    return insertProject(tx, actor, settings);
  });
}

export async function editProject(
  services: Services,
  actor: Actor,
  id: string,
  input: ProjectChanges,
): Promise<Project> {
  const { checksConnection, changes } = readVerify(input);
  const before = await readProject(services.db, actor, id);
  const settings = patched<ProjectSettings>(before, changes);
  const addedHosts = settings.allowedHosts.filter((rule) => !before.allowedHosts.includes(rule));
  checkMayAllowHosts(actor, addedHosts);
  if (changes.repoUrl) checkMayUseRepo(actor, changes.repoUrl);
  checkCredentialFits(settings);
  checkForgeFits(settings);

  const { repoUrl, credential, forge } = settings;
  const connectionChanged = [changes.repoUrl, changes.credential, changes.forge, changes.baseBranch].some(
    (value) => value !== undefined,
  );
  await refuseSecretsOfOthers(services.db, actor, settings, before);
  if (checksConnection ?? connectionChanged) {
    await checkConnection(services, inProject(actor, before), settings);
  }
  return services.db.$transaction(async (tx) => {
    // Only a new name is checked, since projects that release 0.1 stored may share one.
    if (settings.name !== before.name) {
      refuseIfNameTaken('project', settings.name, await lockProjectNames(tx, actor));
    }
    // These were checked together and are written together, so concurrent edits cannot pair a token with a wrong URL.
    return updateProject(tx, actor, id, {
      ...changes,
      ...(connectionChanged && { repoUrl, credential, forge }),
    });
  });
}

export async function setProjectArchived(
  { db }: Services,
  scope: Scope,
  id: string,
  archived: boolean,
): Promise<Project> {
  return db.$transaction(async (tx) => {
    const active = await lockProjectNames(tx, scope);
    const project = await readProject(tx, scope, id);
    const holder = active.find(({ name }) => name === project.name);
    if (holder && project.archivedAt && !archived) {
      throw conflict(`The project ${nameAndId(holder)} has this name now. Rename one of the two first.`);
    }
    return updateProject(tx, scope, id, archiveChange(project, archived));
  });
}

/** Adds to what the project allows, so that two admins at once lose nothing of each other's. */
export async function giveConsent(
  { db }: Services,
  actor: Actor,
  id: string,
  given: Consent,
): Promise<Project> {
  return db.$transaction(async (tx) => {
    const project = await lockProject(tx, actor, id);
    const { secrets, hosts, images } = withoutConsent(given, project);
    checkMayAllowHosts(actor, hosts);
    const lists = {
      allowedSecrets: [...project.allowedSecrets, ...secrets],
      allowedHosts: [...project.allowedHosts, ...hosts],
      allowedImages: [...project.allowedImages, ...images],
    };
    validate(ProjectChanges, lists);
    await refuseSecretsOfOthers(tx, actor, { ...project, ...lists }, project);
    return updateProject(tx, actor, id, lists);
  });
}

/** In a request, `verify` is either the project's commands, or whether to contact the repository. */
function readVerify<Input extends ProjectChanges>({
  verify,
  ...rest
}: Input): {
  checksConnection?: boolean;
  changes: Omit<Input, 'verify'> & Partial<Pick<ProjectSettings, 'verify'>>;
} {
  if (typeof verify === 'boolean' || verify === undefined) return { checksConnection: verify, changes: rest };
  return { changes: { ...rest, verify } };
}

function checkMayUseRepo(actor: Actor, repoUrl: string): void {
  if (locateRepo(repoUrl)?.transport === 'file' && !actor.isInstallAdmin) {
    throw forbidden('repoUrl', "only the install's admin may name a local path");
  }
}

function checkMayAllowHosts(actor: Actor, rules: string[]): void {
  const rule = rules.find(opensPrivateAddresses);
  if (rule && !actor.isInstallAdmin) {
    const message = `only the install's admin may allow a private address or a range, such as ${rule}`;
    throw forbidden('allowedHosts', message);
  }
}

async function checkConnection(
  services: Services,
  scope: ProjectScope,
  settings: ProjectSettings,
): Promise<void> {
  await checkRepository(services, scope, settings);
  // A forge that was only detected is not checked: the project's token may work for git and not for the API.
  if (settings.forge) await checkForge(services, scope, settings);
}

async function checkForge(services: Services, scope: ProjectScope, settings: ProjectSettings): Promise<void> {
  try {
    await (await projectForge(services, scope, settings))?.verify();
  } catch (error) {
    if (error instanceof RunFault) throw refusalAt('forge.secret', error);
    if (!(error instanceof ForgeError)) throw error;
    const isToken = error.fault === 'auth' || error.fault === 'permission';
    throw refusalAt(isToken ? 'forge.secret' : 'forge.apiUrl', error);
  }
}

async function checkRepository(
  services: Services,
  scope: ProjectScope,
  settings: ProjectSettings,
): Promise<void> {
  try {
    await resolveRef(await projectRemote(services, scope, settings), settings.baseBranch);
  } catch (error) {
    if (!(error instanceof RunFault)) throw error;
    // The address and key are right, and the first commit may be on its way.
    if (error.failure.code === 'repo_empty') return;
    throw refusalAt(FIELD_AT_FAULT[error.failure.code] ?? 'repoUrl', error);
  }
}

function refusalAt(field: string, { message }: Error): Refusal {
  return invalid(field, message).withSteps(...setSecretNamedIn(message));
}

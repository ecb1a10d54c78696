import { type Actor, patched } from '../domain/common';
import { type FailureCode, RunFault } from '../domain/failure';
import { opensPrivateAddresses } from '../domain/hosts';
import {
  checkCredentialFits,
  type Project,
  PROJECT_DEFAULTS,
  type ProjectChanges,
  type ProjectInput,
  type ProjectSettings,
} from '../domain/project';
import { invalid, refuseFields } from '../domain/refusal';
import { locateRepo } from '../domain/repo-url';
import { resolveRef } from '../integrations/git/remote';
import { insertProject, readProject, updateProject } from '../store/projects';
import { projectRemote } from './project-remote';
import type { Services } from './services';

const FIELD_AT_FAULT: Partial<Record<FailureCode, string>> = {
  repo_auth: 'credential',
  secret_missing: 'credential.secret',
  secret_unreadable: 'credential.secret',
  branch_missing: 'baseBranch',
};

export async function createProject(
  services: Services,
  actor: Actor,
  { verify = true, ...input }: ProjectInput,
): Promise<Project> {
  const settings = { ...PROJECT_DEFAULTS, ...input };
  checkMayUse(actor, settings.repoUrl);
  checkMayAllow(actor, settings.allowedHosts);
  checkCredentialFits(settings);
  if (verify) await checkRepository(services, actor, settings);
  return insertProject(services.db, actor, settings);
}

export async function editProject(
  services: Services,
  actor: Actor,
  id: string,
  { verify, ...changes }: ProjectChanges,
): Promise<Project> {
  const before = await readProject(services.db, actor, id);
  const settings = patched<ProjectSettings>(before, changes);
  checkMayAllow(
    actor,
    settings.allowedHosts.filter((rule) => !before.allowedHosts.includes(rule)),
  );
  if (changes.repoUrl) checkMayUse(actor, changes.repoUrl);
  checkCredentialFits(settings);

  const { repoUrl, credential } = settings;
  const connectionChanged = [changes.repoUrl, changes.credential, changes.baseBranch].some(
    (value) => value !== undefined,
  );
  if (verify ?? connectionChanged) await checkRepository(services, actor, settings);
  // Written as the pair that was checked, so that two edits at once cannot give a token a URL that does not fit it.
  return updateProject(services.db, actor, id, {
    ...changes,
    ...(connectionChanged && { repoUrl, credential }),
  });
}

function checkMayUse(actor: Actor, repoUrl: string): void {
  if (locateRepo(repoUrl)?.transport === 'file' && !actor.isInstallAdmin) {
    throw refuseFields('forbidden', [
      { field: 'repoUrl', message: "only the install's admin may name a local path" },
    ]);
  }
}

function checkMayAllow(actor: Actor, rules: string[]): void {
  const rule = rules.find(opensPrivateAddresses);
  if (rule && !actor.isInstallAdmin) {
    throw refuseFields('forbidden', [
      {
        field: 'allowedHosts',
        message: `only the install's admin may allow a private address or a range, such as ${rule}`,
      },
    ]);
  }
}

async function checkRepository(services: Services, actor: Actor, settings: ProjectSettings): Promise<void> {
  try {
    await resolveRef(await projectRemote(services, actor, settings), settings.baseBranch);
  } catch (error) {
    if (!(error instanceof RunFault)) throw error;
    // The address and key are right, and the first commit may be on its way.
    if (error.failure.code === 'repo_empty') return;
    throw invalid(FIELD_AT_FAULT[error.failure.code] ?? 'repoUrl', error.message);
  }
}

import type { Page } from '../../domain/common/page';
import { conflict } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { ForgeError, IssueSummary } from '../../domain/forge/forge';
import type { IssueQuery } from '../../domain/forge/issue';
import type { Project } from '../../domain/project/project';
import { RunFault } from '../../domain/run/failure';
import { setSecretNamedIn } from '../../domain/run/next-steps';
import { inProject } from '../../domain/secret/limits';
import type { Forge } from '../../integrations/forges/forge';
import { readProject } from '../../store/projects';
import { RemoteIsDown } from '../environment/commits';
import { projectForge } from '../projects/remote';
import type { Services } from '../services';

export async function searchIssues(
  services: Services,
  scope: Scope,
  projectId: string,
  { search = '', label }: IssueQuery,
): Promise<Page<IssueSummary>> {
  const project = await readProject(services.db, scope, projectId);
  const isMeant = ({ number, title }: IssueSummary): boolean =>
    `#${number} ${title}`.toLowerCase().includes(search.toLowerCase());
  const found = await askForge(services, scope, project, async (forge) =>
    label ? (await forge.listLabelledIssues(label)).filter(isMeant) : forge.searchIssues(search),
  );
  return { items: found.map((issue) => IssueSummary.parse(issue)), nextCursor: null };
}

/** For a request: what would fail a run refuses it. */
export async function askForge<Answer>(
  services: Services,
  scope: Scope,
  project: Project,
  ask: (forge: Forge) => Promise<Answer>,
): Promise<Answer> {
  try {
    const forge = await projectForge(services, inProject(scope, project), project);
    if (!forge) throw conflict('The project has no forge. Give it one, and a token.');
    return await ask(forge);
  } catch (error) {
    if (error instanceof ForgeError && error.isTemporary) throw new RemoteIsDown('conflict', error.message);
    if (!(error instanceof ForgeError || error instanceof RunFault)) throw error;
    throw conflict(error.message).withSteps(...setSecretNamedIn(error.message));
  }
}

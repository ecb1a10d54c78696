import type { Scope } from '../../domain/common/shapes';
import { RunFault } from '../../domain/run/failure';
import { ForgeError, type IssueSummary } from '../../domain/forge/forge';
import type { Page } from '../../domain/common/page';
import { conflict } from '../../domain/common/refusal';
import { readProject } from '../../store/projects';
import { projectForge } from '../projects/forge';
import type { Services } from '../services';

export async function searchIssues(
  services: Services,
  scope: Scope,
  projectId: string,
  text = '',
): Promise<Page<IssueSummary>> {
  const project = await readProject(services.db, scope, projectId);
  try {
    const forge = await projectForge(services, scope, project);
    if (!forge) throw conflict('The project has no forge. Give it `forge` and a token.');
    return { items: await forge.searchIssues(text), nextCursor: null };
  } catch (error) {
    throw error instanceof ForgeError || error instanceof RunFault ? conflict(error.message) : error;
  }
}

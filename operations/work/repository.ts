import type { Forge } from '../../integrations/forges/forge';
import type { Remote } from '../../integrations/git/remote';
import type { SourceSpec } from '../../domain/run/spec';
import type { ForgeProject } from '../../domain/forge/location';
import { readProject } from '../../store/projects';
import { loadRun, type StoredRun } from '../../store/runs';
import type { Db } from '../../store/database';
import { projectForge } from '../projects/forge';
import { projectRemote } from '../projects/remote';
import type { Services } from '../services';

export type RootRun = StoredRun & { spec: SourceSpec };

export async function rootOf(db: Db, run: StoredRun): Promise<RootRun> {
  return (run.parentRunId ? await loadRun(db, run.rootRunId) : run) as RootRun;
}

export async function remoteOf(services: Services, root: RootRun): Promise<Remote> {
  return projectRemote(services, root, await accessOf(services.db, root));
}

export async function forgeOf(services: Services, root: RootRun): Promise<Forge | null> {
  return projectForge(services, root, await accessOf(services.db, root));
}

/** The project as it stands, so that a mended credential counts, unless it now names another repository. */
async function accessOf(db: Db, root: RootRun): Promise<ForgeProject> {
  const project = await readProject(db, root, root.projectId);
  return project.repoUrl === root.spec.repoUrl ? project : { ...root.spec, forge: null };
}

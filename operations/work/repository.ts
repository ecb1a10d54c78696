import type { ForgeProject } from '../../domain/forge/location';
import { asSourced, isItemVisit, isSourced, type SourcedRun, type StoredRun } from '../../domain/run/stored';
import type { Forge } from '../../integrations/forges/forge';
import type { Remote } from '../../integrations/git/remote';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { loadRoot, loadRun } from '../../store/runs';
import { projectForge, projectRemote } from '../projects/remote';
import type { Services } from '../services';

export async function rootOf(db: Db, run: StoredRun): Promise<SourcedRun> {
  return asSourced(run.parentRunId ? await loadRoot(db, run) : run);
}

/** The piece of work that a run is part of, which has the title and the issue: in a batch an item's visit, and else the root. */
export async function itemOrRootOf(db: Db, run: StoredRun): Promise<SourcedRun> {
  const [, belowRootId] = run.ancestorIds;
  const belowRoot = belowRootId ? await loadRun(db, belowRootId) : run;
  return isItemVisit(belowRoot) ? asSourced(belowRoot) : rootOf(db, run);
}

/** The run itself if it names a repository, or else its root as it would be on this run's origin. */
export async function sourcedOf(db: Db, run: StoredRun): Promise<SourcedRun> {
  return isSourced(run) ? run : { ...(await rootOf(db, run)), originCommit: run.originCommit };
}

export async function remoteOf(services: Services, root: SourcedRun): Promise<Remote> {
  return projectRemote(services, root, await accessOf(services.db, root));
}

export async function forgeOf(services: Services, root: SourcedRun): Promise<Forge | null> {
  return projectForge(services, root, await accessOf(services.db, root));
}

/** The project as it stands, so that a mended credential counts, unless it now names another repository. */
async function accessOf(db: Db, root: SourcedRun): Promise<ForgeProject> {
  const project = await readProject(db, root, root.projectId);
  return project.repoUrl === root.spec.repoUrl ? project : { ...root.spec, forge: null };
}

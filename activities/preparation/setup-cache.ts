// Which cached results of its setup a run may use, and under which key it leaves its own.
import { createHmac, hash } from 'node:crypto';
import type { SetupCacheGrant } from '../../domain/network/gateway';
import { beginsInMerge } from '../../domain/run/merging';
import type { SandboxRun } from '../../domain/run/stored';
import { secretsIn } from '../../domain/sandbox/environment';
import type { Job } from '../../domain/sandbox/sandbox';
import type { TreeEntry } from '../../operations/work/source';
import { selectLiveWorkspaceIds } from '../../store/deleted-workspaces';
import { readSetupCacheId, selectSecretsVersions } from '../../store/setup-cache';
import type { WorkerContext } from '../context';

/** These decide what is downloaded. The runner checks whatever else a result depends on. */
const PINS_DEPENDENCIES =
  /(\.lockb?|\.lockfile|[-.]lock\.(json|yaml)|(^|\/)(npm-shrinkwrap\.json|go\.sum|[^/]*requirements[^/]*\.txt|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|pnpm-workspace\.yaml|(uv|poetry|\.cargo\/config)\.toml|nuget\.config|binding\.gyp)|\.(patch|tgz|tar|tar\.gz))$/i;

export interface Setup {
  script: string;
  files: TreeEntry[];
  job: Job;
}

/** A run that resolves a merge sets up a half-merged checkout, which is not worth caching. */
export function isCacheable({ settings }: WorkerContext, run: SandboxRun): boolean {
  return settings.setupCacheBytes > 0 && !beginsInMerge(run);
}

/**
 * An edition is the prefix of a cache key, and changing it voids the cached results. It ends with its workspace, changes
 * when the cache is cleared and, for a setup with secrets, when a secret of the workspace changes. Read it before the secrets,
 * or a result made with an old secret could be stored under the new edition.
 */
export async function editionFor(context: WorkerContext, { workspaceId, spec }: SandboxRun): Promise<string> {
  const { db, settings } = context;
  const hasSecrets = secretsIn({ ...spec.profile?.env, ...spec.env }).length > 0;
  const [version] = hasSecrets ? await selectSecretsVersions(db, workspaceId) : [workspaceId];
  return editionOf(await readSetupCacheId(db, settings.engine), version);
}

export async function currentEditions({ db, settings }: WorkerContext): Promise<string[]> {
  if (settings.setupCacheBytes === 0) return [];
  const cacheId = await readSetupCacheId(db, settings.engine);
  const versions = [...(await selectLiveWorkspaceIds(db)), ...(await selectSecretsVersions(db))];
  return versions.map((version) => editionOf(cacheId, version));
}

function editionOf(cacheId?: string, version?: string): string {
  return `${hash('sha256', JSON.stringify([cacheId, version]))}-`;
}

/**
 * A setup runs the repository's own scripts, so its result is only as sound as the commit that it ran on. One from
 * the base branch serves the whole project, and one from a person's upload the work that began from it. Any other
 * commit may be an agent's, and its result serves that commit alone, with the rows of its proof.
 */
export function setupCacheFor(
  { settings, secretsKey }: WorkerContext,
  run: SandboxRun,
  { script, files, job }: Setup,
  { imageId, edition, allowedHosts }: { imageId: string; edition: string; allowedHosts: string[] },
): SetupCacheGrant | undefined {
  if (!job.cachesSetup) return undefined;
  const { projectId, spec } = run;
  const lockfiles = files.filter(({ path }) => PINS_DEPENDENCIES.test(path));
  const env = Object.entries(job.env).filter(([name]) => !name.startsWith('RUNTREE_'));
  const terms = JSON.stringify([edition, projectId, imageId, script, lockfiles, env.sort(), allowedHosts]);
  // With the install's key, so that the volume alone neither opens a result nor confirms a guess at a secret.
  const derive = (use: string): string =>
    createHmac('sha256', secretsKey).update(`setup-cache:${use}:${terms}`).digest('hex');
  const keyFor = (scope: string): string => edition + derive(scope);

  const project = keyFor('project');
  const isBaseBranch = job.startCommit === job.originCommit && !spec.ref && !spec.snapshotId;
  const upload = spec.snapshotId && job.startCommit !== job.originCommit ? [keyFor(job.originCommit)] : [];
  const { row } = run.input;
  const proven = row && row.of !== job.startCommit ? [keyFor(row.of)] : [];
  return {
    keys: isBaseBranch ? [project] : [keyFor(job.startCommit), ...proven, ...upload, project],
    cipherKey: derive('cipher'),
    maxBytes: settings.setupCacheBytes,
  };
}

import type { Scope } from '../../domain/common/shapes';
import { nodeOfCi } from '../../domain/environment/ci-node';
import { CONFIG_PATH, type PinnedConfig } from '../../domain/environment/config';
import { devcontainerImage } from '../../domain/environment/devcontainer';
import type { Environment } from '../../domain/environment/environment';
import type { TrialInput } from '../../domain/environment/trial';
import { readProject } from '../../store/projects';
import type { Services } from '../services';
import { withStartCommits } from './commits';
import { ANY_REGISTRY, findConfigFile, findConfigText, workOutEnvironment } from './work-out';

/** The base branch's file, errors and all, so that it can be mended. */
export async function getConfigFile(
  services: Services,
  scope: Scope,
  projectId: string,
): Promise<PinnedConfig> {
  const project = await readProject(services.db, scope, projectId);
  return withStartCommits(services, scope, project, {}, async ({ trusted }) => ({
    file: await findConfigText(await trusted()),
  }));
}

/** What a run would get if it started now. */
export async function getEnvironment(
  services: Services,
  scope: Scope,
  projectId: string,
  { config: draft, ...start }: TrialInput,
): Promise<Environment> {
  const project = await readProject(services.db, scope, projectId);
  return withStartCommits(services, scope, project, start, async ({ origin, trusted }) => {
    const commit = await origin();
    const file =
      draft === undefined
        ? await findConfigFile(await trusted())
        : { path: CONFIG_PATH, commit: null, source: draft };
    const sources = { project, stored: project, file, commit, npmRegistry: ANY_REGISTRY };
    const { environment } = await workOutEnvironment(sources);
    // A range in `engines` pins nothing.
    const pinsNode = environment.toolchains.value.some(
      ({ tool, from }) => tool === 'node' && !from.endsWith('package.json'),
    );
    const isDetected = environment.image.from === 'detected';
    return {
      ...environment,
      offeredImage: isDetected ? await devcontainerImage(commit.files) : null,
      offeredNode: isDetected && !pinsNode ? await nodeOfCi(commit.files) : null,
    };
  });
}

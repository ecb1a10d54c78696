// All that is worked out for a sandbox before it has a container.
import type { IssueText } from '../../domain/forge/issue';
import type { Grant } from '../../domain/network/gateway';
import type { EventDraft } from '../../domain/run/event';
import type { SandboxRun } from '../../domain/run/stored';
import { unfinishedCommit } from '../../domain/run/turn';
import { environmentOfRun } from '../../operations/environment/of-run';
import { repoFiles } from '../../operations/work/repo-files';
import { listFiles, type Source } from '../../operations/work/source';
import { npmRegistry } from '../containers/image';
import type { Shape } from '../containers/shape';
import type { RunContext } from '../context';
import { supplyTools } from '../tools/supply';
import { type Credential, grantFor } from './access';
import { supplyImages } from './images';
import { startServices } from './services';
import { editionFor } from './setup-cache';
import { prepareWorkVolume, type WorkVolume } from './work-volume';

export interface SandboxPlan {
  /** With the settings of the repository's file. */
  run: SandboxRun;
  shape: Shape;
  imageReason: string;
  volume: WorkVolume;
  /** Without the setup cache, whose keys depend on the container's image. */
  grant: Omit<Grant, 'tokenHash'>;
  /** What else those keys depend on. */
  cacheTerms: { edition: string; allowedHosts: string[] };
  events: EventDraft[];
}

/** Also provides what the container stands on: its images, its tools and its services. */
export async function planSandbox(
  context: RunContext,
  source: Source,
  { credential, issue }: { credential: Credential | undefined; issue: IssueText | undefined },
): Promise<SandboxPlan> {
  const commit = unfinishedCommit(context.run) ?? context.run.baseCommit ?? source.origin;
  const files = await listFiles(source, commit);
  const { run, project, environment, registries, events } = await environmentOfRun(context, context.run, {
    source,
    commit: { id: commit, files: repoFiles(source, files) },
    npmRegistry: npmRegistry(),
  });
  const step = { ...context, run };

  const [{ image, reason }, edition] = await Promise.all([
    supplyImages(step, environment),
    editionFor(context, run),
  ]);
  const { toolchains, browser } = environment;
  const tools = await supplyTools(step, { image, toolchains: toolchains.value, browser: browser.value });
  const { author, allowedHosts } = project;
  const preparation = { source, commit, files, author, credential, issue, environment, tools };
  const volume = await prepareWorkVolume(context, run, preparation);
  const loopbackOf = await startServices(step);
  return {
    run,
    shape: { image, limits: run.spec.limits, loopbackOf, parts: tools.parts },
    imageReason: reason,
    volume,
    grant: await grantFor(context, run, credential, { allowedHosts, registries }),
    cacheTerms: { edition, allowedHosts },
    events: [...events, ...tools.events, ...volume.events],
  };
}

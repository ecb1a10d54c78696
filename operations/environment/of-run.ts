import { isDeepStrictEqual } from 'node:util';
import { mcpHostsOf } from '../../domain/agent/mcp-hosts';
import { type ConfigFile, configIn, InvalidFile } from '../../domain/environment/config';
import { type Consent, together, withoutConsent } from '../../domain/environment/consent';
import { type UsedEnvironment, valuesOf } from '../../domain/environment/environment';
import { setsOutToPublish } from '../../domain/policy/look-ahead';
import type { Project } from '../../domain/project/project';
import type { EventDraft } from '../../domain/run/event';
import { RunFault } from '../../domain/run/failure';
import { asSourced, type SandboxRun, type SourcedRun, type StoredRun } from '../../domain/run/stored';
import type { Services as SandboxServices, Verify } from '../../domain/sandbox/environment';
import { secretsWantedBy } from '../../domain/secret/wanted';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { pinRepoConfig } from '../../store/run-state';
import { loadPredecessors, loadRun, loadRuns } from '../../store/runs';
import type { Services } from '../services';
import { mirrorWith } from '../work/mirror';
import { rootOf } from '../work/repository';
import type { Source } from '../work/source';
import { baseHead, type Commit, readCommit, trustsOrigin } from './commits';
import { failWithoutConsent } from './require-consent';
import { ANY_REGISTRY, findConfigFile, workOutEnvironment } from './work-out';

export interface RunEnvironment {
  /** With the file's setup, variables and services in its spec. The stored spec never gets them, or a successor would inherit them. */
  run: SandboxRun;
  project: Project;
  environment: UsedEnvironment;
  registries: string[];
  events: EventDraft[];
}

/** Fails the run if the repository's file has errors, or names what no admin has allowed. `commit` is what is checked out. */
export async function environmentOfRun(
  services: Services,
  run: SandboxRun,
  { source, commit, npmRegistry }: { source: Source; commit: Commit; npmRegistry: string },
): Promise<RunEnvironment> {
  const { spec } = run;
  const root = await rootOf(services.db, run);
  const project = await readProject(services.db, run, run.projectId);
  const file = await trustedConfig(services, root, source, commit);
  const stored = { ...spec, env: { ...spec.profile?.env, ...spec.env } };
  const { environment, registries } = await workOutEnvironment({
    project,
    stored,
    file,
    commit,
    npmRegistry,
  });
  failWithoutConsent(
    project.id,
    together(environment.needsConsent, withoutConsent(await namedBy(services.db, run, root), project)),
  );
  if (project.requireProof && setsOutToPublish(root)) await failWithoutVerify(services, root, source);

  const { setup, env } = environment;
  const settings = {
    setup: setup.from === 'detected' ? null : setup.value,
    env: valuesOf(env),
    services: valuesOf(environment.services),
  };
  return {
    run: { ...run, spec: { ...spec, ...settings } },
    project,
    environment,
    registries,
    events: file ? [describeFile(file, root, source.origin)] : [],
  };
}

/** Before an agent is paid for work that no proof could pass. */
async function failWithoutVerify(services: Services, root: SourcedRun, source: Source): Promise<void> {
  if (Object.keys(await trustedVerify(services, root, source)).length > 0) return;
  throw new RunFault(
    'nothing_to_verify',
    "The work was not begun, since the project's review policy asks for a passed proof, and the project has nothing to verify it with",
  );
}

/** For a later step of a run whose sandbox has started. */
export async function servicesOfRun(db: Db, run: SandboxRun): Promise<SandboxServices> {
  const { repoConfig } = await rootOf(db, run);
  return { ...configIn(repoConfig?.file).services, ...run.spec.services };
}

/** The file that the whole tree has. The first to ask pins it. `checkedOut` may spare a reading of the origin. */
export async function trustedConfig(
  services: Services,
  root: SourcedRun,
  source: Source,
  checkedOut?: Commit,
): Promise<ConfigFile | null> {
  if (root.repoConfig) return root.repoConfig.file;
  const file = await trustedFile(services, root, source, checkedOut);
  return (await pinRepoConfig(services.db, root.id, { file })).file;
}

/** What is detected comes from the commit that the file would, so that no work chooses how it is verified. */
export async function trustedVerify(services: Services, root: SourcedRun, source: Source): Promise<Verify> {
  const project = await readProject(services.db, root, root.projectId);
  const file = await trustedConfig(services, root, source);
  const named = project.verify ?? configIn(file).verify;
  if (named) return named;

  const commit = trustsOrigin(root.spec)
    ? await readCommit(source.repo, source.origin, source.signal)
    : await baseCommit(services, root, await loadPredecessors(services.db, root), source);
  if (!commit) return {};
  const sources = { project, stored: root.spec, file, commit, npmRegistry: ANY_REGISTRY };
  return (await workOutEnvironment(sources)).environment.verify.value;
}

async function trustedFile(
  services: Services,
  root: SourcedRun,
  source: Source,
  checkedOut?: Commit,
): Promise<ConfigFile | null> {
  const { repo, origin, signal } = source;
  const earlier = await loadPredecessors(services.db, root);
  const [previous] = earlier;
  const previousConfig = previous && (await loadRun(services.db, previous.rootRunId)).repoConfig;
  // A replay names its original's commit as its `ref`, and is to start as that did.
  if (root.replayOfRunId && previousConfig && previous.originCommit === origin) return previousConfig.file;
  try {
    if (trustsOrigin(root.spec)) {
      return await findConfigFile(
        checkedOut?.id === origin ? checkedOut : await readCommit(repo, origin, signal),
      );
    }
    return await findConfigFile(await baseCommit(services, root, earlier, source));
  } catch (error) {
    if (error instanceof InvalidFile) throw new RunFault('config_invalid', error.message);
    // A replay or a follow-up goes on from the mirror when the remote does not answer.
    if (error instanceof RunFault && previous?.originCommit === origin) return previousConfig?.file ?? null;
    throw error;
  }
}

/** The base of a revision, and of its successors, is its pull request's, which may be anybody's branch. */
async function baseCommit(
  services: Services,
  root: SourcedRun,
  earlier: StoredRun[],
  source: Source,
): Promise<Commit | undefined> {
  const { repo, base, signal } = source;
  const roots = await loadRuns(services.db, { id: { in: earlier.map(({ rootRunId }) => rootRunId) } });
  if (base && ![root, ...roots].some(({ input }) => input.revision)) {
    return readCommit(repo, base.commit, signal);
  }
  const remote = await source.remote();
  const head = await baseHead(remote, root.spec.baseBranch, signal);
  return head === undefined
    ? undefined
    : readCommit(await mirrorWith(root.projectId, remote, head, signal), head, signal);
}

/** A shell has the variables and services of the run that it was opened on, and a base check those of the run that it checks. */
async function namedBy(db: Db, run: SandboxRun, root: SourcedRun): Promise<Consent> {
  if (root.type === 'base_check') return namedByNode(run, asSourced(await loadRun(db, root.spec.ofRunId)));
  const id = run.input.shell?.runId;
  if (!id) return namedByNode(run, root);
  const source = await loadRun(db, id);
  return source.type === 'sandbox' ? namedBy(db, source, await rootOf(db, source)) : together();
}

/** A node of a repository's workflow is checked again here, since an expression may have chosen its profile. */
function namedByNode({ spec }: SandboxRun, root: SourcedRun): Consent {
  if (root.type !== 'workflow' || !root.spec.workflow || !('path' in root.spec.workflow)) return together();
  const own = Object.entries(spec.services).filter(
    ([name, service]) => !isDeepStrictEqual(service, root.spec.services[name]),
  );
  return {
    secrets: secretsWantedBy({ ...spec, services: Object.fromEntries(own) }, []).map(({ secret }) => secret),
    hosts: mcpHostsOf(spec.profile),
    images: own.map(([, { image }]) => image),
  };
}

function describeFile({ path, commit }: ConfigFile, { spec }: SourcedRun, origin: string): EventDraft {
  if (!commit) return { type: 'lifecycle', text: `Using a draft of ${path}` };
  const text = `Using ${path} of ${commit.slice(0, 12)}`;
  // Whoever has changed the file on a branch would otherwise wonder why that has no effect.
  return trustsOrigin(spec) || commit === origin
    ? { type: 'lifecycle', text }
    : { type: 'notice', text: `${text}, from the base branch.` };
}

import { isSignIn } from '../../domain/agent/provider';
import type { UsedEnvironment } from '../../domain/environment/environment';
import { secretsHandedTo } from '../../domain/run/derive-spec';
import type { EventDraft } from '../../domain/run/event';
import { beginsInMerge } from '../../domain/run/merging';
import type { SandboxRun } from '../../domain/run/stored';
import { sandboxId, unfinishedCommit } from '../../domain/run/turn';
import { asScript } from '../../domain/sandbox/environment';
import type { Job } from '../../domain/sandbox/sandbox';
import { recordChangedTests } from '../../operations/proof/test-facts';
import { itemOrRootOf } from '../../operations/work/repository';
import { readAttachmentFile } from '../../store/attachments';
import type { OpenBlob } from '../../store/blobs';
import { readPatch } from '../../store/work';
import type { Entry } from '../containers/archive';
import type { WorkerContext } from '../context';
import type { Tools } from '../tools/supply';
import { shellJob } from '../shell/job';
import type { Credential } from './access';
import { type CheckoutPlan, prepareCheckout, type PreparedCheckout } from './checkout';
import { environmentOf, npmSettings } from './environment';
import { launchesOf } from './launches';
import { checkProtectedPaths } from './protected-paths';
import { isCacheable, type Setup } from './setup-cache';
import * as layout from '../../images/layout';
import { ARTIFACTS } from '../../images/saved-artifacts';

export interface Preparation extends CheckoutPlan {
  author: Job['author'];
  credential: Credential | undefined;
  environment: UsedEnvironment;
  tools: Tools;
}

export interface WorkVolume extends Pick<PreparedCheckout, 'parts' | 'inlineHistory'> {
  entries: Entry[];
  events: EventDraft[];
  setup: Setup;
}

/** Gathers all that a sandbox starts with, and the events that tell the user of it. */
export async function prepareWorkVolume(
  context: WorkerContext,
  run: SandboxRun,
  { source, commit, files, author, credential, issue, environment, tools }: Preparation,
): Promise<WorkVolume> {
  const { spec, input } = run;
  await recordChangedTests(context, run, { source, commit, testPatterns: environment.tests.value });
  const protectNotices = await checkProtectedPaths(run, source, commit, environment.tests.value);

  const checkout = await prepareCheckout(context, run, { source, commit, files, issue });
  const attachments = await attachmentsOf(context, run);
  const candidates = await candidatesOf(context, run, commit);
  const { spec: whole } = await itemOrRootOf(context.db, run);
  const brief = {
    spec,
    input: { ...input, issue },
    verify: environment.verify.value,
    item: whole.type === 'workflow' ? whole.batchItem : undefined,
    // The prompt quotes only the start of a patch.
    candidates: candidates.map((each) => ({ ...each, content: each.content.firstPiece })),
    attachments: attachments.map(({ path }) => path),
  };
  const { entries, events, ...launches } = await launchesOf(context, run, credential, brief);

  const setup = asScript(environment.setup.value);
  // An agent can go on if the setup was guessed, or failed on half-done work. A command would then fail for the wrong reason.
  const need =
    credential && (spec.setup === null || beginsInMerge(run) || unfinishedCommit(run))
      ? 'optional'
      : 'required';
  const job: Job = {
    ...launches,
    ...checkout.job,
    author,
    token: context.gateway.tokenFor(sandboxId(run)),
    env: tools.addTo(await environmentOf(context, run, source.origin)),
    setup: setup.trim() ? need : undefined,
    cachesSetup: setup.trim() !== '' && isCacheable(context, run),
    hasServices: Object.keys(spec.services).length > 0,
    originCommit: source.origin,
    baseCommit: run.baseCommit ?? source.origin,
    startCommit: commit,
    mergeCommit: spec.merge?.commit ?? (input.feedback?.mergesBase && source.base?.commit),
    readOnly: spec.readOnly ?? false,
    wantsReports: run.kind === 'gate',
    limits: spec.limits,
  };

  const notices = [...protectNotices, ...checkout.notices, ...secretNotices(run, credential)];
  return {
    setup: { script: setup, files, job },
    parts: checkout.parts,
    inlineHistory: checkout.inlineHistory,
    entries: [
      ...[layout.CHECKOUT, layout.AGENT_HOME, layout.OUT, ARTIFACTS].map((path) => ({
        path,
        owner: layout.SANDBOX_UID,
      })),
      { path: layout.JOB_FILE, content: JSON.stringify(run.kind === 'shell' ? shellJob(job) : job) },
      { path: layout.SETUP_FILE, content: setup },
      { path: layout.FEEDBACK_FILE, content: JSON.stringify(input.feedback ?? null) },
      { path: layout.INPUTS_FILE, content: JSON.stringify(input.inputs ?? {}) },
      { path: layout.ISSUE_FILE, content: JSON.stringify(issue ?? spec.issue) },
      ...checkout.entries,
      { path: layout.ATTACHMENTS },
      npmSettings(),
      ...attachments,
      ...candidates,
      ...entries,
    ],
    events: [
      {
        type: 'lifecycle',
        text: `Starting from ${commit.slice(0, 12)} of ${spec.snapshotId ? 'an uploaded checkout' : spec.repoUrl}`,
        data: { commit },
      },
      ...notices.map((text) => ({ type: 'notice' as const, text })),
      ...events,
    ],
  };
}

function secretNotices({ spec }: SandboxRun, credential: Credential | undefined): string[] {
  const notices = secretsHandedTo(spec).map(
    ({ secret, use }) => `The sandbox holds the secret ${secret}, ${use}.`,
  );
  if (!isSignIn(credential?.provider)) return notices;
  return [
    ...notices,
    `The sandbox holds the secret ${credential.name}, since ${spec.agent} signs in with it by itself. Its calls bypass the gateway, so they are not metered and no budget stops them.`,
  ];
}

async function attachmentsOf({ db }: WorkerContext, run: SandboxRun): Promise<Entry[]> {
  const files = await Promise.all(run.spec.attachmentIds.map((id) => readAttachmentFile(db, run, id)));
  return files.map((content) => ({ path: `${layout.ATTACHMENTS}/${content.name}`, content }));
}

async function candidatesOf(
  { db }: WorkerContext,
  { spec, projectId }: SandboxRun,
  from: string,
): Promise<{ key: string; path: string; content: OpenBlob }[]> {
  const candidates = [];
  for (const { key, commit } of spec.candidates ?? []) {
    const content = await readPatch(db, projectId, { from, to: commit });
    candidates.push({ key, path: `${layout.CANDIDATES}/${key}.diff`, content });
  }
  return candidates;
}

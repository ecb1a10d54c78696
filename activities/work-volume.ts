import { basename } from 'node:path';
import type { EventDraft } from '../domain/event';
import { RunFault } from '../domain/failure';
import type { Job } from '../domain/sandbox';
import * as layout from '../images/layout';
import { projectRemote } from '../operations/project-remote';
import { revealSecret } from '../operations/secrets';
import { readAttachmentFile } from '../store/attachments';
import { readPatch } from '../store/work';
import { agents } from './agents';
import type { Entry } from './containers/archive';
import type { SandboxRun, WorkerContext } from './context';
import { packForSandbox, usesLfs } from './git/pack';
import type { Source } from './git/source';
import { gatherSubmodules } from './git/submodules';
import { changedFiles } from './git/work';

const LFS_NOTICE =
  'This repository uses Git LFS, which Runtree does not fetch: the agent sees small pointer files in place of ' +
  'those files. Attach any that it needs to the task.';

/** Gathers all that a sandbox starts with, and the events that tell the user of it. */
export async function prepareWorkVolume(
  context: WorkerContext,
  run: SandboxRun,
  source: Source,
): Promise<{ entries: Entry[]; events: EventDraft[] }> {
  const { spec, input } = run;
  const commit = run.baseCommit ?? source.origin;
  await checkProtectedPaths(run, source, commit);

  const remote = spec.snapshotId ? undefined : await projectRemote(context, run, spec);
  const { submodules, absent } = await gatherSubmodules(
    run.projectId,
    { ...source, commit, remote },
    source.signal,
  );
  const commits = spec.merge ? [commit, spec.merge.commit] : [commit];
  const packFiles = await packForSandbox(
    source,
    commits,
    submodules.map((submodule) => submodule.commit),
  );
  const attachments = await attachmentsOf(context, run);
  const candidates = await candidatesOf(context, run, commit);

  const agent = agents[spec.agent];
  const token = context.gateway.tokenFor(run.id);
  const launch = agent.launch(spec, {
    token,
    modelUrl: `http://127.0.0.1:${layout.GATEWAY_PORT}${layout.MODEL_ROUTE}`,
  });
  const job: Job = {
    ...launch,
    env: { ...(await environmentOf(context, run, source)), ...launch.env },
    token,
    commitMessage: spec.merge ? `Merge branch ${spec.merge.key}` : run.title,
    originCommit: source.origin,
    baseCommit: commit,
    mergeCommit: spec.merge?.commit,
    readOnly: spec.readOnly ?? false,
    branch: source.branch,
    submodules,
    limits: spec.limits,
  };

  const whyEmpty = remote
    ? '.gitmodules gives no URL to fetch it from'
    : 'it was not checked out when it was uploaded';
  const notices = [
    ...((await usesLfs(source, commit)) ? [LFS_NOTICE] : []),
    ...absent.map((path) => `The submodule ${path} is empty: ${whyEmpty}.`),
    ...Object.entries(spec.env ?? {}).flatMap(([name, value]) =>
      typeof value === 'string' ? [] : `The sandbox holds the secret ${value.secret}, as $${name}.`,
    ),
  ];
  return {
    entries: [
      ...[layout.CHECKOUT, layout.AGENT_HOME, layout.OUT].map((path) => ({
        path,
        owner: layout.SANDBOX_UID,
      })),
      { path: layout.JOB_FILE, content: JSON.stringify(job) },
      {
        path: layout.PROMPT_FILE,
        content: agent.prompt({
          spec,
          feedback: input.feedback,
          attachments: attachments.map(({ path }) => path),
          candidates,
        }),
      },
      { path: layout.FEEDBACK_FILE, content: JSON.stringify(input.feedback ?? null) },
      ...packFiles.map((hostFile) => ({
        path: `${layout.BASE_OBJECTS}/pack/${basename(hostFile)}`,
        content: { hostFile },
      })),
      { path: layout.ATTACHMENTS },
      ...attachments,
      ...candidates,
    ],
    events: [
      {
        type: 'lifecycle',
        text: `Starting from ${commit.slice(0, 12)} of ${remote?.url ?? 'an uploaded checkout'}`,
        data: { commit },
      },
      ...notices.map((text) => ({ type: 'notice' as const, text })),
    ],
  };
}

/** Judged here, from verified commits, before any code of the work has run. */
async function checkProtectedPaths(
  { spec: { protect } }: SandboxRun,
  source: Source,
  commit: string,
): Promise<void> {
  if (!protect) return;
  // Git takes a plain folder for all that is in it, but not a folder that a glob matches.
  const globs = protect.paths.map((path) => `:(glob)${path.replace(/^\.\/|\/$/g, '')}`);
  const patterns = globs.flatMap((glob) => [glob, `${glob}/**`]);
  const files = await changedFiles(source, { from: protect.since, to: commit }, '--', ...patterns);
  if (files.length > 0) {
    throw new RunFault('protected_path', `The work changed protected paths: ${files.join(', ')}`);
  }
}

async function environmentOf(
  context: WorkerContext,
  run: SandboxRun,
  { origin }: Source,
): Promise<Record<string, string>> {
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(run.spec.env ?? {})) {
    env[name] = typeof value === 'string' ? value : (await revealSecret(context, run, value.secret)).value;
  }
  return {
    ...env,
    RUNTREE_RUN_ID: run.id,
    RUNTREE_BASE_COMMIT: origin,
    RUNTREE_ATTACHMENTS: layout.ATTACHMENTS,
    RUNTREE_FEEDBACK: layout.FEEDBACK_FILE,
    RUNTREE_OUTPUT: layout.OUTPUT_FILE,
    ...(run.spec.candidates && { RUNTREE_CANDIDATES: layout.CANDIDATES }),
  };
}

async function attachmentsOf({ db }: WorkerContext, run: SandboxRun): Promise<Entry[]> {
  const files = await Promise.all(run.spec.attachmentIds.map((id) => readAttachmentFile(db, run, id)));
  return files.map(({ name, content }) => ({ path: `${layout.ATTACHMENTS}/${name}`, content }));
}

async function candidatesOf(
  { db }: WorkerContext,
  { spec, projectId }: SandboxRun,
  from: string,
): Promise<{ key: string; path: string; content: Buffer }[]> {
  const candidates = [];
  for (const { key, commit } of spec.candidates ?? []) {
    candidates.push({
      key,
      path: `${layout.CANDIDATES}/${key}.diff`,
      content: await readPatch(db, projectId, { from, to: commit }),
    });
  }
  return candidates;
}

import { basename } from 'node:path';
import type { EventDraft } from '../domain/event';
import type { Job } from '../domain/sandbox';
import * as layout from '../images/layout';
import { readAttachmentFile } from '../store/attachments';
import type { ScopedRun } from '../store/runs';
import { agents } from './agents';
import type { Entry } from './containers/archive';
import type { WorkerContext } from './context';
import { packCommits, usesLfs } from './git/pack';
import { openSource, type Source } from './git/source';
import { gatherSubmodules } from './git/submodules';

const LFS_NOTICE =
  'This repository uses Git LFS, which Runtree does not fetch: the agent sees small pointer files in place of ' +
  'those files. Attach any that it needs to the task.';

/** Gathers all that a sandbox starts with, and the events that tell the user of it. */
export async function prepareWorkVolume(
  context: WorkerContext,
  run: ScopedRun,
  scratch: string,
  signal: AbortSignal,
): Promise<{ entries: Entry[]; events: EventDraft[] }> {
  const source = await openSource(context, run, scratch, signal);
  const { submodules, absent } = await gatherSubmodules(run.projectId, source, signal);
  const packFiles = await packCommits(
    source.repo,
    [source, ...submodules].map(({ commit }) => commit),
    signal,
  );
  const attachments = await attachmentEntries(context, run);

  const agent = agents[run.spec.agent];
  const token = context.gateway.tokenFor(run.id);
  const launch = agent.launch(run.spec, {
    token,
    modelUrl: `http://127.0.0.1:${layout.GATEWAY_PORT}${layout.MODEL_ROUTE}`,
  });
  const job: Job = {
    ...launch,
    env: {
      ...launch.env,
      RUNTREE_RUN_ID: run.id,
      RUNTREE_BASE_COMMIT: source.commit,
      RUNTREE_ATTACHMENTS: layout.ATTACHMENTS,
    },
    token,
    commitMessage: run.title,
    baseCommit: source.commit,
    branch: source.branch,
    submodules,
    limits: run.spec.limits,
  };

  return {
    entries: [
      ...[layout.CHECKOUT, layout.AGENT_HOME, layout.OUT].map((path) => ({
        path,
        owner: layout.SANDBOX_UID,
      })),
      { path: layout.JOB_FILE, content: JSON.stringify(job) },
      {
        path: layout.PROMPT_FILE,
        content: agent.prompt(
          run.spec,
          attachments.map(({ path }) => path),
        ),
      },
      ...packFiles.map((hostFile) => ({
        path: `${layout.BASE_OBJECTS}/pack/${basename(hostFile)}`,
        content: { hostFile },
      })),
      { path: layout.ATTACHMENTS },
      ...attachments,
    ],
    events: await describeSource(source, absent),
  };
}

async function attachmentEntries({ db }: WorkerContext, run: ScopedRun): Promise<Entry[]> {
  const files = await Promise.all(run.spec.attachmentIds.map((id) => readAttachmentFile(db, run, id)));
  return files.map(({ name, content }) => ({ path: `${layout.ATTACHMENTS}/${name}`, content }));
}

async function describeSource(
  { repo, commit, remote }: Source,
  absentSubmodules: string[],
): Promise<EventDraft[]> {
  const whyEmpty = remote
    ? '.gitmodules gives no URL to fetch it from'
    : 'it was not checked out when it was uploaded';
  const notices = [
    ...((await usesLfs(repo, commit)) ? [LFS_NOTICE] : []),
    ...absentSubmodules.map((path) => `The submodule ${path} is empty: ${whyEmpty}.`),
  ];
  return [
    {
      type: 'lifecycle',
      text: `Starting from ${commit.slice(0, 12)} of ${remote?.url ?? 'an uploaded checkout'}`,
      data: { commit },
    },
    ...notices.map((text) => ({ type: 'notice' as const, text })),
  ];
}

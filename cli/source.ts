// Which project a new run is on, and whether it starts from an upload.
import { basename } from 'node:path';
import { type Command, Option } from '@commander-js/extra-typings';
import { allPages, ApiError } from '../client';
import { freeName } from '../domain/common/names';
import type { Project } from '../domain/project/project';
import { repoIdentity, sameRepo } from '../domain/project/repo-url';
import { absoluteRepoUrl, addressesOf, checkoutRoot } from './checkout/git';
import { uploadCheckout } from './checkout/upload';
import type { WithFlags } from './flags';
import { findProject } from './lookup';
import type { Session } from './session';

export interface SourceFlags {
  project?: string;
  repo?: string;
  ref?: string;
  include?: string[];
}

export function sourceFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags, { json?: true }>,
): WithFlags<Args, Flags, SourceFlags> {
  return command
    .addOption(new Option('--project <name>', 'an existing project').conflicts('repo'))
    .option('--repo <url>', 'a repository; its project is made if need be') as never;
}

export async function chooseSource(
  session: Session,
  flags: SourceFlags,
  { publishes = false } = {},
): Promise<{ projectId: string; snapshotId?: string }> {
  const inCheckout = !flags.project && !flags.repo && flags.ref === undefined;
  const uploads = inCheckout && !publishes;
  if (flags.include && !uploads) {
    throw new Error('--include is for an upload, and this run starts from the remote. Leave it out.');
  }
  // An upload needs no access to the remote, so none is asked for.
  const { id: projectId } = await chooseProject(session, flags, { verify: !uploads });
  if (inCheckout && publishes) {
    session.out.note(
      "Starting from the remote's base branch, since the work is to be pushed. --ref names another.",
    );
  }
  return uploads
    ? { projectId, snapshotId: await uploadCheckout(session, projectId, root(), flags.include) }
    : { projectId };
}

export function chooseProject(
  session: Session,
  { project, repo }: SourceFlags,
  { verify = true, isDryRun = false } = {},
): Promise<Project> {
  if (project) return findProject(session.client, project);
  return projectFor(session, repo ? absoluteRepoUrl(repo) : addressesOf(root())[0], { verify, isDryRun });
}

function root(): string {
  return checkoutRoot('Name a repository with --repo or --project.');
}

/** Of several projects for one repository, the newest that is not archived. If there is none, it makes one. */
async function projectFor(
  session: Session,
  repoUrl: string,
  { verify, isDryRun }: { verify: boolean; isDryRun?: boolean },
): Promise<Project> {
  const { client, out } = session;
  const others: Project[] = [];
  for await (const project of allPages((cursor) => client.projects({ cursor, limit: 200 }))) {
    if (sameRepo(project.repoUrl, repoUrl)) return project;
    others.push(project);
  }
  if (isDryRun) {
    throw new Error(
      'The repository has no project yet, and a dry run makes none. Make one with `runtree init` or `runtree projects add`.',
    );
  }
  try {
    const name = freeName(basename(repoIdentity(repoUrl)), others);
    const project = await client.createProject({ name, repoUrl, verify });
    out.note(`Created the project ${project.name} for ${project.repoUrl}`);
    return project;
  } catch (error) {
    // Another command has just taken the name, perhaps for this same repository.
    if (error instanceof ApiError && error.problem.status === 409) {
      return projectFor(session, repoUrl, { verify });
    }
    throw error;
  }
}

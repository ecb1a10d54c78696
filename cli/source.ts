// Which project a new run is on, and whether it starts from an upload.
import { basename } from 'node:path';
import { type Command, Option } from '@commander-js/extra-typings';
import type { Project } from '../domain/project/project';
import { repoIdentity } from '../domain/project/repo-url';
import { absoluteRepoUrl, addressesOf, checkoutRoot } from './checkout/git';
import { uploadCheckout } from './checkout/upload';
import type { WithFlags } from './flags';
import { findProject, findProjectOf } from './lookup';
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
  { verify = true } = {},
): Promise<Project> {
  if (project) return findProject(session.client, project);
  return projectFor(session, repo ? absoluteRepoUrl(repo) : addressesOf(root())[0], { verify });
}

function root(): string {
  return checkoutRoot('Name a repository with --repo or --project.');
}

async function projectFor(
  { client, out }: Session,
  repoUrl: string,
  { verify }: { verify: boolean },
): Promise<Project> {
  const existing = await findProjectOf(client, repoUrl);
  if (existing) return existing;
  const project = await client.createProject({ name: basename(repoIdentity(repoUrl)), repoUrl, verify });
  out.note(`Created the project ${project.name} for ${project.repoUrl}`);
  return project;
}

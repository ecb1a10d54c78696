// Which project a new run is on, and whether it starts from an upload.
import { basename } from 'node:path';
import { type Command, Option } from '@commander-js/extra-typings';
import type { Project } from '../domain/project';
import { repoIdentity } from '../domain/repo-url';
import { absoluteRepoUrl, addressesOf, checkoutRoot } from './checkout/git';
import { uploadCheckout } from './checkout/upload';
import type { With } from './flags';
import { findProject, findProjectOf } from './lookup';
import type { Session } from './session';

export interface SourceFlags {
  project?: string;
  repo?: string;
  ref?: string;
}

export function sourceFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags, { json?: true }>,
): With<Args, Flags, SourceFlags> {
  return command
    .addOption(new Option('--project <name>', 'an existing project').conflicts('repo'))
    .option('--repo <url>', 'a repository; its project is made if need be') as never;
}

export async function chooseSource(
  session: Session,
  flags: SourceFlags,
): Promise<{ projectId: string; snapshotId?: string }> {
  if (flags.project) return { projectId: (await findProject(session.client, flags.project)).id };
  if (flags.repo) {
    return { projectId: (await projectFor(session, absoluteRepoUrl(flags.repo), { verify: true })).id };
  }

  const root = checkoutRoot('Name a repository with --repo or --project.');
  // An upload needs no access to the remote, so none is asked for.
  const { id: projectId } = await projectFor(session, addressesOf(root)[0], {
    verify: flags.ref !== undefined,
  });
  return flags.ref === undefined
    ? { projectId, snapshotId: await uploadCheckout(session, projectId, root) }
    : { projectId };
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

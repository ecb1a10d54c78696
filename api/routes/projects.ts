import { z } from 'zod';
import { Profile, ProfileChanges, ProfileInput, ProfileQuery } from '../../domain/agent/profile';
import { pageOf } from '../../domain/common/page';
import { CommitId } from '../../domain/common/shapes';
import { ConfigFile } from '../../domain/environment/config';
import { Consent } from '../../domain/environment/consent';
import { Environment, StartQuery } from '../../domain/environment/environment';
import { ConfigInput, Trial, TrialInput } from '../../domain/environment/trial';
import { RepoWorkflow, RepoWorkflowRunInput } from '../../domain/environment/workflows';
import { IssueSummary } from '../../domain/forge/forge';
import { IssueQuery } from '../../domain/forge/issue';
import { Project, ProjectChanges, ProjectInput, ProjectQuery } from '../../domain/project/project';
import { MAX_SNAPSHOT_BYTES } from '../../domain/sandbox/limits';
import { Secret, SecretChanges, SecretInput } from '../../domain/secret/secret';
import { SecretUse } from '../../domain/secret/uses';
import { Snapshot } from '../../domain/task/upload';
import { STARTS_RUN } from './runs';
import { creates, type RouteTable } from './spec';

export const projectRoutes = {
  // A project says where credentials go, what a sandbox may reach and what may be spent, so only admins change it.
  'POST /projects': {
    action: 'Create a project',
    summary: 'Create a project, after checking its repository',
    role: 'admin',
    body: ProjectInput,
    ...creates(Project),
  },
  'GET /projects': { action: 'List projects', query: ProjectQuery, answer: pageOf(Project) },
  'GET /projects/:id': { action: 'Read a project', answer: Project },
  'PATCH /projects/:id': { action: 'Change a project', role: 'admin', body: ProjectChanges, answer: Project },
  'POST /projects/:id/archive': {
    action: 'Archive a project',
    summary: 'Archive a project, keeping its history',
    role: 'admin',
    answer: Project,
  },
  'POST /projects/:id/unarchive': {
    action: 'Bring an archived project back',
    role: 'admin',
    answer: Project,
  },
  'POST /projects/:id/consent': {
    action: "Allow what a repository's own files name",
    role: 'admin',
    body: Consent,
    answer: Project,
  },
  // Reading the repository takes the project's credential, and may be a download.
  'GET /projects/:id/environment': {
    action: "Read what a project's sandboxes get",
    role: 'member',
    query: StartQuery,
    answer: Environment,
  },
  'POST /projects/:id/trials': {
    action: "Try a project's setup and tests",
    summary: 'Start a run without a model that tries the setup and each command of `verify`',
    body: TrialInput,
    ...STARTS_RUN,
  },
  'GET /runs/:id/trial': { action: 'Read what a trial has found', answer: Trial },
  'GET /projects/:id/config': {
    action: "Read a repository's settings file",
    role: 'member',
    answer: z.object({ file: ConfigFile.nullable() }),
  },
  'POST /projects/:id/config': {
    action: "Propose a repository's settings file",
    summary:
      'Start a run that publishes .runtree/config.yaml as a pull request, or as a branch without a forge',
    body: ConfigInput,
    ...STARTS_RUN,
  },
  'GET /projects/:id/workflows': {
    action: "List a repository's own workflows",
    role: 'member',
    query: StartQuery,
    answer: pageOf(RepoWorkflow),
  },
  'POST /projects/:id/workflows/:name/runs': {
    action: "Run a repository's own workflow",
    body: RepoWorkflowRunInput,
    ...STARTS_RUN,
  },
  'POST /projects/:id/snapshots': {
    action: 'Upload a checkout',
    summary: 'Upload a checkout, as a git pack of one commit and its files',
    query: z.strictObject({ commit: CommitId }),
    upload: { maxBytes: MAX_SNAPSHOT_BYTES },
    ...creates(Snapshot),
  },

  'POST /profiles': { action: 'Create a profile', body: ProfileInput, ...creates(Profile) },
  'GET /profiles': { action: 'List profiles', query: ProfileQuery, answer: pageOf(Profile) },
  'GET /profiles/:id': { action: 'Read a profile', answer: Profile },
  'PATCH /profiles/:id': {
    action: 'Change a profile',
    summary: 'Change a profile, for the runs that start from now on',
    body: ProfileChanges,
    answer: Profile,
  },
  'DELETE /profiles/:id': { action: 'Delete a profile that nothing uses' },
  'GET /projects/:id/issues': {
    action: "Search the open issues on a project's forge",
    query: IssueQuery,
    answer: pageOf(IssueSummary),
    role: 'member',
  },

  'POST /secrets': {
    action: 'Store or replace a secret',
    role: 'admin',
    body: SecretInput,
    ...creates(Secret),
  },
  'GET /secrets': {
    action: 'List secrets',
    summary: 'List secrets, also shared ones, without their values',
    role: 'member',
    answer: pageOf(Secret),
  },
  'GET /secrets/:name/uses': { action: 'List what uses a secret', role: 'member', answer: pageOf(SecretUse) },
  'PATCH /secrets/:name': {
    action: 'Say whether a secret may enter sandboxes',
    summary: 'Say whether a secret may enter sandboxes, and which projects may use it',
    role: 'admin',
    body: SecretChanges,
    answer: Secret,
  },
  'DELETE /secrets/:name': { action: 'Remove a secret', role: 'admin' },
} satisfies RouteTable;

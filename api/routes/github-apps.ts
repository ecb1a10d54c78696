import { pageOf } from '../../domain/common/page';
import {
  GitHubApp,
  GitHubAppChanges,
  GitHubAppInput,
  GitHubAppQuery,
  GitHubAppStatus,
  ManifestCode,
  ManifestForm,
  ManifestInput,
} from '../../domain/forge/github-app';
import { creates, type RouteTable } from './spec';

export const githubAppRoutes = {
  'POST /github-apps/manifests': {
    action: 'Begin to make a GitHub App',
    role: 'admin',
    body: ManifestInput,
    answer: ManifestForm,
    changesNothing: true,
  },
  'POST /github-apps/conversions': {
    action: 'Make a GitHub App',
    summary: 'Add the app that GitHub has made from a manifest',
    role: 'admin',
    body: ManifestCode,
    ...creates(GitHubApp),
  },
  'POST /github-apps': {
    action: 'Add a GitHub App',
    summary: 'Add an existing GitHub App, or replace its key',
    role: 'admin',
    body: GitHubAppInput,
    ...creates(GitHubApp),
  },
  'GET /github-apps': {
    action: 'List GitHub Apps, without their keys',
    query: GitHubAppQuery,
    answer: pageOf(GitHubApp),
  },
  'GET /github-apps/:id/status': {
    action: "Ask GitHub for an app's installations",
    role: 'admin',
    answer: GitHubAppStatus,
  },
  'PATCH /github-apps/:id': {
    action: "Connect or disconnect a GitHub App's webhook",
    role: 'admin',
    body: GitHubAppChanges,
    answer: GitHubApp,
  },
  'DELETE /github-apps/:id': { action: 'Remove a GitHub App', role: 'admin' },
} satisfies RouteTable;

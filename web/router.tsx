import type { ComponentType } from 'react';
import { createBrowserRouter, Navigate } from 'react-router';
import { ApprovalsPage } from './approvals/approvals-page';
import { ChannelsPage } from './channels/channels-page';
import { WorkflowsPage } from './editor/workflows-page';
import { OrganisationLayout } from './organisations/organisation-layout';
import { OrganisationsPage } from './organisations/organisations-page';
import { organisationPages } from './organisations/pages';
import { GitHubAppsPage } from './github/apps-page';
import { NewGitHubAppPage } from './github/new-app-page';
import { AccountPage } from './people/account-page';
import { AuditPage } from './people/audit-page';
import { InvitationPage, ResetPage } from './people/link-pages';
import { MembersPage } from './people/members-page';
import { TokensPage } from './people/tokens-page';
import { RunPage } from './run/run-page';
import { RunsPage } from './runs/runs-page';
import { EnginesPage } from './settings/engines-page';
import { ProfilesPage } from './settings/profiles-page';
import { ProjectsPage } from './settings/projects-page';
import { SecretsPage } from './settings/secrets-page';
import { SettingsLayout } from './settings/settings-layout';
import { BrokenPage, MissingPage } from './shell/error-pages';
import { OtherWorkspaceOffer } from './shell/other-workspace-offer';
import { Root } from './shell/root';
import { Shell } from './shell/shell';
import { SignInPage } from './shell/sign-in-page';
import { WholeId } from './shell/whole-id';
import { CallbackPage } from './sign-on/callback-page';
import { CliPage } from './sign-on/cli-page';
import { LinkPage } from './sign-on/link-page';
import { SignOnPage } from './sign-on/sign-on-page';
import { TaskPage } from './tasks/task-page';
import { TasksPage } from './tasks/tasks-page';
import { TodayPage } from './today/today-page';
import { TriggerPage } from './triggers/trigger-page';
import { TriggersPage } from './triggers/triggers-page';
import { Loading } from './ui/states';
import { UsagePage } from './usage/usage-page';

const editor = async (): Promise<{ Component: ComponentType }> => ({
  Component: (await import('./editor/workflow-page')).WorkflowPage,
});

const projectPage = async (): Promise<{ Component: ComponentType }> => ({
  Component: (await import('./environment/project-page')).ProjectPage,
});

const pages = [
  { index: true, element: <Navigate to="/today" replace /> },
  { path: 'today', Component: TodayPage },
  { path: 'runs', Component: RunsPage },
  { path: 'runs/:id', element: <WholeId noun="run" />, children: [{ index: true, Component: RunPage }] },
  { path: 'tasks', Component: TasksPage },
  { path: 'tasks/:id', element: <WholeId noun="task" />, children: [{ index: true, Component: TaskPage }] },
  { path: 'approvals', Component: ApprovalsPage },
  { path: 'workflows', Component: WorkflowsPage },
  { path: 'workflows/new', lazy: editor },
  { path: 'workflows/:id', lazy: editor },
  { path: 'triggers', Component: TriggersPage },
  {
    path: 'triggers/:id',
    element: <WholeId noun="trigger" />,
    children: [{ index: true, Component: TriggerPage }],
  },
  { path: 'usage', Component: UsagePage },
  {
    path: 'settings',
    Component: SettingsLayout,
    children: [
      { index: true, element: <Navigate to="projects" replace /> },
      { path: 'projects', Component: ProjectsPage },
      { path: 'projects/:id', lazy: projectPage },
      { path: 'profiles', Component: ProfilesPage },
      { path: 'secrets', Component: SecretsPage },
      { path: 'github', Component: GitHubAppsPage },
      { path: 'github/new', Component: NewGitHubAppPage },
      { path: 'engines', Component: EnginesPage },
      { path: 'channels', Component: ChannelsPage },
      { path: 'members', Component: MembersPage },
      { path: 'tokens', Component: TokensPage },
      { path: 'audit', Component: AuditPage },
      { path: 'organisations', Component: OrganisationsPage },
      { path: 'sign-on', Component: SignOnPage },
      { path: 'account', Component: AccountPage },
    ],
  },
  {
    path: 'organisations/:id',
    Component: OrganisationLayout,
    children: [{ index: true, element: <Navigate to="workspaces" replace /> }, ...organisationPages],
  },
  { path: '*', Component: MissingPage },
];

export const router = createBrowserRouter([
  {
    Component: Root,
    ErrorBoundary: BrokenPage,
    HydrateFallback: Loading,
    children: [
      { path: 'sign-in', Component: SignInPage },
      { path: 'sign-in/invitation', Component: InvitationPage },
      { path: 'sign-in/reset', Component: ResetPage },
      { path: 'sign-in/callback', Component: CallbackPage },
      { path: 'sign-in/link', Component: LinkPage },
      { path: 'sign-in/cli', Component: CliPage },
      {
        Component: Shell,
        children: [{ Component: OtherWorkspaceOffer, ErrorBoundary: BrokenPage, children: pages }],
      },
    ],
  },
]);

import { useQuery } from '@tanstack/react-query';
import { Blocks, ExternalLink, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { type GitHubApp, NEW_APP_PAGE } from '../../domain/forge/github-app';
import { api } from '../data/api';
import { SettingsList } from '../settings/settings-list';
import { ActionButton } from '../ui/action-button';
import { LinkButton } from '../ui/button';
import { ConfirmButton } from '../ui/confirm-button';
import { RemoveButton } from '../ui/remove-button';
import { Tag } from '../ui/tag';
import { useMay } from '../ui/use-may';
import { ExistingAppButton } from './existing-app-button';
import { MadeApp } from './made-app';
import { githubQueries } from './queries';

export function GitHubAppsPage(): ReactNode {
  const isAdmin = useMay('admin');
  return (
    <>
      <MadeApp />
      <SettingsList
        query={useQuery(githubQueries.apps())}
        icon={Blocks}
        needs="admin"
        noun="GitHub Apps"
        intro="An app replaces a personal token and a pasted webhook. Install it on a repository, and choose it in the project."
        add={
          <div className="flex shrink-0 gap-2 max-md:flex-col">
            <ExistingAppButton />
            {/* Loaded anew, since only that page's content policy lets a form go to GitHub. */}
            <LinkButton tone="primary" icon={Plus} to={NEW_APP_PAGE} reloadDocument>
              Make an app
            </LinkButton>
          </div>
        }
        entryOf={(app) => ({
          key: app.id,
          name: (
            <>
              {app.name}
              {!app.hookUrl && <Tag>no webhook</Tag>}
            </>
          ),
          detail: (
            <>
              Of {app.owner}, on {new URL(app.url).host} ·{' '}
              {app.hookUrl ? 'its webhook feeds the git triggers' : 'git triggers poll'}
              {isAdmin && <Status app={app} />}
            </>
          ),
          actions: (
            <>
              <ExistingAppButton app={app} />
              <RemoveButton name={app.name} action={() => api.call('DELETE /github-apps/:id', app.id)}>
                Runtree forgets its key. The app stays on GitHub, where its owner can delete it.
              </RemoveButton>
            </>
          ),
        })}
      />
    </>
  );
}

function Status({ app }: { app: GitHubApp }): ReactNode {
  const { data: status } = useQuery(githubQueries.status(app.id));
  const installed = status?.installations.map(
    ({ account, coversAll }) => `${coversAll ? 'all' : 'chosen'} repositories of ${account}`,
  );
  const setWebhook = (webhook: boolean): Promise<GitHubApp> =>
    api.call('PATCH /github-apps/:id', app.id, { webhook });
  return (
    <>
      {installed?.[0] && <span className="block">Installed on {installed.join(', ')}</span>}
      {status?.problems.map((problem) => (
        <span key={problem} className="block text-failed">
          {problem}
        </span>
      ))}
      <span className="mt-2 flex flex-wrap gap-2 text-ink">
        <LinkButton icon={ExternalLink} to={app.installUrl}>
          Choose repositories
        </LinkButton>
        {app.hookUrl ? (
          <ActionButton action={() => setWebhook(false)}>Poll instead</ActionButton>
        ) : (
          <ConfirmButton
            button={{ children: 'Connect the webhook' }}
            question={`Connect the webhook of ${app.name}?`}
            confirmation="Connect"
            action={() => setWebhook(true)}
          >
            An app has one webhook. Whatever receives it now gets no more events.
          </ConfirmButton>
        )}
      </span>
    </>
  );
}

import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { GITHUB_URL, type GitHubApp } from '../../domain/forge/github-app';
import { api } from '../data/api';
import { FieldRow, NumberField, TextArea, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { orNull } from '../forms/values';
import { DialogButton } from '../ui/dialog';

/** With an `app`, it replaces that app's key. */
export function ExistingAppButton({ app }: { app?: GitHubApp }): ReactNode {
  const title = app ? `Replace the key of ${app.name}` : 'Add an existing app';
  const initial = { appId: app?.appId.toString() ?? '', url: app?.url ?? '', privateKey: '' };
  const save = ({ appId, url, privateKey }: typeof initial): Promise<GitHubApp> =>
    api.call('POST /github-apps', { appId: Number(appId), url: orNull(url) ?? undefined, privateKey });
  return (
    <DialogButton
      wide
      title={title}
      button={app ? { tone: 'quiet', icon: KeyRound, title } : { children: title }}
    >
      {(close) => (
        <DialogForm initial={initial} submit={(values) => save(values).then(close)} action="Store">
          {!app && (
            <FieldRow>
              <NumberField name="appId" label="App ID" required hint="From the app's settings on GitHub." />
              <TextField name="url" label="GitHub's address" placeholder={GITHUB_URL} />
            </FieldRow>
          )}
          <TextArea
            name="privateKey"
            label="Private key"
            code
            required
            rows={6}
            autoComplete="off"
            hint="The text of the .pem file that GitHub generates in the app's settings."
          />
        </DialogForm>
      )}
    </DialogButton>
  );
}

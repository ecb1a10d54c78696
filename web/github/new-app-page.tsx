import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { GITHUB_URL, type ManifestForm } from '../../domain/forge/github-app';
import { api } from '../data/api';
import { SelectField, TextField } from '../forms/fields';
import { Form, FormError, SubmitButton } from '../forms/form';
import { orNull } from '../forms/values';

export function NewGitHubAppPage(): ReactNode {
  const [params] = useSearchParams();
  const initial = {
    organisation: params.get('owner') ?? '',
    url: params.get('url') ?? '',
    webhook: '',
  };
  const begin = ({ organisation, url, webhook }: typeof initial): Promise<void> =>
    api
      .call('POST /github-apps/manifests', {
        organisation: orNull(organisation) ?? undefined,
        url: orNull(url) ?? undefined,
        webhook: webhook ? false : undefined,
        returnTo: location.origin,
      })
      .then(goToGitHub);
  return (
    <Form initial={initial} submit={begin} className="max-w-md space-y-4">
      <div>
        <h2 className="text-[15px] font-semibold">Make a GitHub App</h2>
        <p className="text-muted">
          GitHub asks for its name, and then for its repositories. There it may push, and write issues, pull
          requests and statuses.
        </p>
      </div>
      <TextField
        name="organisation"
        label="Organisation"
        placeholder="Your own account"
        hint="The owner of the repositories, on GitHub."
      />
      <TextField name="url" label="GitHub's address" placeholder={GITHUB_URL} hint="For GitHub Enterprise." />
      <SelectField
        name="webhook"
        label="Events"
        none="By webhook"
        options={[{ value: 'no', label: 'By polling' }]}
        hint="Choose polling if GitHub cannot reach Runtree. On a local address, Runtree polls anyway."
      />
      <FormError />
      <SubmitButton>Continue on GitHub</SubmitButton>
    </Form>
  );
}

/** GitHub takes a manifest only as a form that the browser posts. */
function goToGitHub({ action, manifest }: ManifestForm): void {
  const form = Object.assign(document.createElement('form'), { action, method: 'post', hidden: true });
  form.append(Object.assign(document.createElement('input'), { name: 'manifest', value: manifest }));
  document.body.appendChild(form).submit();
}

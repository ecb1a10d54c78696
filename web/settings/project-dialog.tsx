import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { FORGE_NAMES } from '../../domain/forge/forge';
import { recognisedForge } from '../../domain/forge/location';
import { type Project, PROJECT_DEFAULTS } from '../../domain/project/project';
import { api } from '../data/api';
import { FieldRow, MoreFields, NumberField, SelectField, TextArea, TextField } from '../forms/fields';
import { GitHubAppSelect } from '../github/app-select';
import { SaveDialog } from './edit-dialog';
import { PolicyFields } from './policy-fields';
import { bodyOf, type ProjectValues, usesSsh, valuesOf } from './project-values';
import { SecretSelect } from './secret-select';

export function ProjectButton({ label, project }: { label: string; project?: Project }): ReactNode {
  return (
    <SaveDialog
      label={label}
      initial={valuesOf(project ?? { ...PROJECT_DEFAULTS, name: '', repoUrl: '' })}
      bodyOf={bodyOf}
      create={(body) => api.call('POST /projects', body)}
      edit={project && ((changes) => api.call('PATCH /projects/:id', project.id, changes))}
    >
      <TextField
        name="repoUrl"
        label="Repository"
        placeholder="https://github.com/acme/shop.git"
        hint="An HTTPS or SSH address, or a path on the machine that runs Runtree."
        required
      />
      <FieldRow>
        <TextField name="name" label="Name" placeholder="The repository's" />
        <TextField name="baseBranch" label="Base branch" placeholder="The default branch" />
      </FieldRow>
      <AccessFields />
      {!project && (
        <SelectField
          name="check"
          label="Connection"
          none="Check it before saving"
          options={[{ value: 'no', label: 'Save without checking' }]}
          hint="A secret that is limited to some projects can take this one only once it is saved."
        />
      )}
      <NumberField
        name="monthlyBudgetUsd"
        label="Monthly budget ($)"
        placeholder="No limit"
        hint="For all of its runs in a calendar month, in UTC."
      />
      <SelectField
        name="mendPullRequests"
        label="When a moved base breaks a pull request"
        none="Send it back to its agent"
        options={[{ value: 'no', label: 'Only show that on the pull request' }]}
      />
      <PolicyFields />
      <MoreFields title="Author of commits">
        <FieldRow>
          <TextField name="author.name" label="Author" placeholder="Runtree" />
          <TextField name="author.email" label="E-mail address" placeholder="runtree@localhost" />
        </FieldRow>
      </MoreFields>
      <MoreFields title="Sandbox">
        <SandboxFields />
      </MoreFields>
    </SaveDialog>
  );
}

const SETUPS = [
  { value: 'none', label: 'None' },
  { value: 'script', label: 'A script' },
];

function SandboxFields(): ReactNode {
  const setupChoice = useWatch<ProjectValues, 'setupChoice'>({ name: 'setupChoice' });
  return (
    <>
      <FieldRow>
        <TextField
          name="image"
          label="Image"
          placeholder="By what is in the repository"
          hint="core, node, full or an image of your own."
        />
        <SelectField
          name="setupChoice"
          label="Setup"
          none="By the repository"
          options={SETUPS}
          hint="What installs the dependencies before the work."
        />
      </FieldRow>
      {setupChoice === 'script' && <TextArea name="setup" label="Setup script" code placeholder="npm ci" />}
      <TextArea
        name="verify"
        label="Verify"
        code
        rows={2}
        placeholder="test: npm test"
        hint="The commands that test the code, as YAML. Empty: by the repository."
      />
      <TextArea
        name="allowedHosts"
        label="Allowed hosts"
        code
        rows={2}
        placeholder="api.example.com, *.example.org"
        hint="What a sandbox may reach, beside its package registries."
      />
      <TextArea
        name="services"
        label="Services"
        code
        placeholder={'db:\n  image: postgres:17\n  env: { POSTGRES_PASSWORD: test }'}
        hint="Containers that run beside each sandbox, as YAML."
      />
      <FieldRow>
        <TextArea
          name="allowedSecrets"
          label="Allowed secrets"
          code
          rows={2}
          hint="That the repository's own files may name."
        />
        <TextArea
          name="allowedImages"
          label="Allowed images"
          code
          rows={2}
          hint="That the repository's own files may name."
        />
      </FieldRow>
    </>
  );
}

function AccessFields(): ReactNode {
  const app = useWatch<ProjectValues, 'credential.app'>({ name: 'credential.app' });
  return (
    <>
      <GitHubAppSelect name="credential.app" />
      {!app && <CredentialFields />}
      {!app && <ForgeFields />}
    </>
  );
}

function CredentialFields(): ReactNode {
  const [repoUrl, secret] = useWatch<ProjectValues, ['repoUrl', 'credential.secret']>({
    name: ['repoUrl', 'credential.secret'],
  });
  const isSsh = usesSsh(repoUrl);
  return (
    <>
      <FieldRow>
        <SecretSelect
          name="credential.secret"
          label="Credential"
          none="None"
          hint={`For a private repository: the secret that holds its ${isSsh ? 'SSH key' : 'token'}.`}
        />
        {secret && !isSsh && (
          <TextField name="credential.username" label="User name" placeholder="Only if the host needs one" />
        )}
      </FieldRow>
      {secret && isSsh && (
        <TextArea
          name="credential.knownHosts"
          label="Host key"
          code
          required
          hint="As ssh-keyscan prints it."
        />
      )}
    </>
  );
}

const FORGES = [
  { value: 'github', label: 'GitHub' },
  { value: 'gitlab', label: 'GitLab' },
  { value: 'gitea', label: 'Gitea or Forgejo' },
];

function ForgeFields(): ReactNode {
  const [repoUrl, kind] = useWatch<ProjectValues, ['repoUrl', 'forge.kind']>({
    name: ['repoUrl', 'forge.kind'],
  });
  const recognised = recognisedForge(repoUrl.trim());
  return (
    <>
      <FieldRow>
        <SelectField
          name="forge.kind"
          label="Forge"
          none={recognised ? `${FORGE_NAMES[recognised]}, by the host` : 'None'}
          options={FORGES}
          hint="For pull requests, issues and checks."
        />
        {(kind || recognised) && (
          <SecretSelect
            name="forge.secret"
            label="API token"
            none={usesSsh(repoUrl) ? 'None' : 'The one that git uses'}
            hint="The secret that holds it."
          />
        )}
      </FieldRow>
      {kind && <TextField name="forge.apiUrl" label="API address" placeholder="The usual one on that host" />}
    </>
  );
}

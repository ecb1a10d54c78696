import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import type { Project } from '../../domain/project';
import { patch, post } from '../data/http';
import { FieldRow, MoreFields, TextArea, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { changedFields } from '../forms/values';
import { EditDialog } from './edit-dialog';
import { bodyOf, type ProjectValues, usesSsh, valuesOf } from './project-values';
import { SecretSelect } from './secret-select';

export function ProjectButton({ label, project }: { label: string; project?: Project }): ReactNode {
  const save = (values: ProjectValues, initial: ProjectValues): Promise<Project> =>
    project
      ? patch(`/projects/${project.id}`, changedFields(bodyOf(values), bodyOf(initial)))
      : post('/projects', bodyOf(values));
  return (
    <EditDialog wide label={label} isNew={!project}>
      {(close) => (
        <DialogForm
          initial={valuesOf(project ?? { baseBranch: null, credential: null, image: null, name: '', repoUrl: '' })}
          submit={(...both) => save(...both).then(close)}
          action="Save"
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
          <CredentialFields />
          <MoreFields title="Sandbox">
            <TextField name="image" label="Image" placeholder="Default" />
          </MoreFields>
        </DialogForm>
      )}
    </EditDialog>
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

import { useQuery } from '@tanstack/react-query';
import { Plus, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { Role } from '../../domain/common/shapes';
import { describeMapping, type GroupMapping } from '../../domain/sign-on/sign-on';
import { api } from '../data/api';
import { capitalize } from '../format';
import { SelectField, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { SettingsList } from '../settings/settings-list';
import { DialogButton } from '../ui/dialog';
import { RemoveButton } from '../ui/remove-button';
import { useMe } from '../ui/use-may';
import { signOnQueries } from './queries';

interface Values {
  group: string;
  role: GroupMapping['role'];
  workspace: string;
  organisationId: string;
}

export function GroupList(): ReactNode {
  return (
    <div>
      <SettingsList
        query={useQuery(signOnQueries.groups())}
        icon={Users}
        noun="groups"
        intro="Groups give roles at each sign-in. What an admin gave by hand stays."
        add={<MapButton />}
        entryOf={(mapping) => ({
          key: mapping.id,
          name: mapping.group,
          detail: capitalize(describeMapping(mapping)),
          actions: (
            <RemoveButton
              needs="viewer"
              name={`${mapping.group} from ${mapping.target.name}`}
              action={() => api.call('DELETE /sign-on/groups/:id', mapping.id)}
            >
              Its people lose what it gave at once. Whoever is then no member loses their tokens there.
            </RemoveButton>
          ),
        })}
      />
    </div>
  );
}

function MapButton(): ReactNode {
  const { name: workspace = '', organisationId = '' } = useMe()?.workspace ?? {};
  const initial: Values = { group: '', role: 'member', workspace, organisationId };
  const label = 'Map a group';
  return (
    <DialogButton needs="viewer" title={label} button={{ icon: Plus, children: label }}>
      {(close) => (
        <DialogForm initial={initial} submit={(values) => map(values).then(close)} action="Save">
          <TextField name="group" label="Group" hint="Exactly as the provider sends it." required autoFocus />
          <SelectField name="role" label="Role" options={[...Role.options, 'owner']} />
          <TargetField />
        </DialogForm>
      )}
    </DialogButton>
  );
}

function TargetField(): ReactNode {
  const role = useWatch<Values>({ name: 'role' });
  const { data = [] } = useQuery(signOnQueries.organisations());
  if (role !== 'owner') return <TextField name="workspace" label="Workspace" required />;
  return (
    <SelectField
      name="organisationId"
      label="Organisation"
      options={data.map(({ id, name }) => ({ value: id, label: name }))}
      hint="It counts for those who also have a role in one of its workspaces."
    />
  );
}

function map({ group, role, workspace, organisationId }: Values): Promise<GroupMapping> {
  return api.call(
    'POST /sign-on/groups',
    role === 'owner' ? { group, organisationId } : { group, role, workspace },
  );
}

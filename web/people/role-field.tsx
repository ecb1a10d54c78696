import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { Role } from '../../domain/common/shapes';
import { mayAct } from '../../domain/people/people';
import { SelectField } from '../forms/fields';
import { useMe } from '../ui/use-may';

const HINTS: Record<Role, string> = {
  viewer: 'Reads runs, logs and diffs, and changes nothing.',
  member: 'Starts, approves and cancels work, and edits tasks, workflows, profiles and triggers.',
  admin: 'Also keeps projects, secrets, channels and members, and reads the audit log.',
};

/** By default it offers no role above one's own. */
export function RoleField({ highest }: { highest?: Role }): ReactNode {
  const own = useMe()?.role ?? 'viewer';
  const role = useWatch<{ role: Role }>({ name: 'role' });
  const options = Role.options.filter((option) => mayAct(highest ?? own, option));
  return <SelectField name="role" label="Role" options={options} hint={HINTS[role]} />;
}

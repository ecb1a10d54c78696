import { useQuery } from '@tanstack/react-query';
import { Plus, Ticket } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Role } from '../../domain/common/shapes';
import { DEFAULT_TOKEN_DAYS, isExpired, type NewToken, type Token } from '../../domain/people/people';
import { api } from '../data/api';
import { formatDate } from '../format';
import { NumberField, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { SettingsList } from '../settings/settings-list';
import { RemoveButton } from '../ui/remove-button';
import { DialogButton } from '../ui/dialog';
import { ShownOnce } from '../ui/shown-once';
import { Tag } from '../ui/tag';
import { Ago } from '../ui/time';
import { useMay, useMe } from '../ui/use-may';
import { peopleQueries } from './queries';
import { RoleField } from './role-field';

export function TokensPage(): ReactNode {
  const ownsAccount = useMe()?.ownsAccount;
  const isAdmin = useMay('admin');
  return (
    <SettingsList
      query={useQuery(peopleQueries.tokens())}
      icon={Ticket}
      noun="tokens"
      intro={`${isAdmin ? "Everyone's" : 'Your'} tokens for scripts and editors. None can do more than its owner can now.`}
      add={
        ownsAccount && (
          <DialogButton
            needs="viewer"
            title="Create a token"
            button={{ icon: Plus, children: 'Create a token' }}
          >
            {() => <TokenForm />}
          </DialogButton>
        )
      }
      entryOf={(token) => ({
        key: token.id,
        name: (
          <>
            {token.name}
            <Tag>{token.role}</Tag>
            {isExpired(token) && <Tag>expired</Tag>}
          </>
        ),
        detail: (
          <>
            Acts as {token.owner} ·{' '}
            {token.lastUsedAt ? (
              <>
                used <Ago at={token.lastUsedAt} />
              </>
            ) : (
              'never used'
            )}{' '}
            · {token.expiresAt ? `until ${formatDate(token.expiresAt)}` : 'does not expire'}
          </>
        ),
        actions: (isAdmin || ownsAccount) && <RevokeButton token={token} />,
      })}
    />
  );
}

function TokenForm(): ReactNode {
  const [made, setMade] = useState<NewToken>();
  const role: Role = useMay('member') ? 'member' : 'viewer';
  if (made) {
    return (
      <ShownOnce label="Token" value={made.token}>
        Copy it now: it is not shown again. The CLI reads it from RUNTREE_TOKEN.
      </ShownOnce>
    );
  }
  return (
    <DialogForm
      initial={{ name: '', role, expiresInDays: String(DEFAULT_TOKEN_DAYS) }}
      submit={(values) =>
        api.call('POST /tokens', { ...values, expiresInDays: Number(values.expiresInDays) }).then(setMade)
      }
      action="Create"
    >
      <TextField name="name" label="Name" placeholder="What it is for" required autoFocus />
      <RoleField />
      <NumberField name="expiresInDays" label="Days until it expires" required />
    </DialogForm>
  );
}

function RevokeButton({ token: { id, name, ownsAccount } }: { token: Token }): ReactNode {
  return (
    <RemoveButton needs="viewer" verb="Revoke" name={name} action={() => api.call('DELETE /tokens/:id', id)}>
      Whatever uses it is refused from now on.
      {ownsAccount &&
        " That includes the CLI on Runtree's own machine, until someone runs runtree login there."}
    </RemoveButton>
  );
}

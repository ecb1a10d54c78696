import { useQuery } from '@tanstack/react-query';
import { Link2, Unlink, User } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { someOf } from '../../domain/common/text';
import type { SignOnAccount, SignOnLink } from '../../domain/sign-on/sign-on';
import { api } from '../data/api';
import { DialogForm } from '../forms/form';
import { SettingsList } from '../settings/settings-list';
import { DialogButton } from '../ui/dialog';
import { RemoveButton } from '../ui/remove-button';
import { ShownOnce } from '../ui/shown-once';
import { Tag } from '../ui/tag';
import { signOnQueries } from './queries';

const MAX_SHOWN_GROUPS = 10;

export function AccountList(): ReactNode {
  return (
    <div>
      <SettingsList
        query={useQuery(signOnQueries.accounts())}
        icon={User}
        noun="accounts"
        intro="All accounts of this install, with the groups that the provider last sent."
        add={null}
        entryOf={(account) => ({
          key: account.id,
          name: (
            <>
              {account.name}
              <Tag>{account.subject ? 'linked' : 'not linked'}</Tag>
            </>
          ),
          detail: describe(account),
          actions: <Actions {...account} />,
        })}
      />
    </div>
  );
}

function describe({ email, groups }: SignOnAccount): string {
  const parts = [email ?? 'No e-mail address', someOf(groups.slice(0, MAX_SHOWN_GROUPS), groups.length)];
  return parts.filter(Boolean).join(' · ');
}

function Actions({ id, name, subject }: SignOnAccount): ReactNode {
  const title = `Make a link for ${name}`;
  return (
    <>
      <DialogButton needs="viewer" title={title} button={{ tone: 'quiet', icon: Link2, title }}>
        {() => <LinkForm id={id} name={name} />}
      </DialogButton>
      {subject && (
        <RemoveButton
          needs="viewer"
          verb="Unlink"
          icon={Unlink}
          name={name}
          action={() => api.call('DELETE /sign-on/accounts/:id/link', id)}
        >
          The account loses what its groups gave, and its sessions from the provider end.
        </RemoveButton>
      )}
    </>
  );
}

function LinkForm({ id, name }: Pick<SignOnAccount, 'id' | 'name'>): ReactNode {
  const [made, setMade] = useState<SignOnLink>();
  if (made) {
    return (
      <ShownOnce label="Link to the account" value={made.link}>
        Send it to {name} yourself. It works once, for a day, and is not shown again.
      </ShownOnce>
    );
  }
  return (
    <DialogForm
      initial={{}}
      submit={() => api.call('POST /sign-on/accounts/:id/link', id).then(setMade)}
      action="Make a link"
    >
      <p className="text-muted">
        Whoever opens the link and signs in at the provider gets the account of {name}.
      </p>
    </DialogForm>
  );
}

import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { counted } from '../../domain/common/text';
import type { Provider } from '../../domain/sign-on/sign-on';
import { api } from '../data/api';
import { ActionButton } from '../ui/action-button';
import { Button } from '../ui/button';
import { ConfirmButton } from '../ui/confirm-button';
import { CopyableCode } from '../ui/copy-button';
import { Facts } from '../ui/facts';
import { Notice } from '../ui/notice';
import { Loaded } from '../ui/states';
import { useMe } from '../ui/use-may';
import { AccountList } from './account-list';
import { GroupList } from './group-list';
import { ProviderButton } from './provider-dialog';
import { signOnQueries } from './queries';
import { LinkAccountButton } from './sign-on-button';

export function SignOnPage(): ReactNode {
  return (
    <Loaded query={useQuery(signOnQueries.settings())}>
      {({ redirectUrl, provider, allowsPasswords }) => (
        <div className="space-y-8">
          <section aria-label="Provider" className="space-y-4 card p-4">
            {provider ? (
              <ProviderFacts {...provider} />
            ) : (
              <p className="text-muted">
                People can sign in through your company's OpenID Connect provider. Create a web application
                there with this redirect address, and then enter its client ID and secret here.
              </p>
            )}
            <CopyableCode title="Redirect address" text={redirectUrl} />
            {provider ? <ProviderActions provider={provider} /> : <ProviderButton provider={null} />}
          </section>
          {provider && (
            <>
              <GroupList />
              <Passwords provider={provider.name} areOn={allowsPasswords} />
              <AccountList />
            </>
          )}
        </div>
      )}
    </Loaded>
  );
}

function ProviderFacts({
  name,
  issuer,
  clientId,
  groupsClaim,
  sessionHours,
  tokenDays,
}: Provider): ReactNode {
  const facts = {
    Provider: name,
    Issuer: issuer,
    'Client ID': clientId,
    'Groups claim': groupsClaim,
    Sessions: `End after ${counted(sessionHours, 'hour')}`,
    Tokens: `Work for ${counted(tokenDays, 'day')} after their owner's last sign-on`,
  };
  return <Facts layout="table" facts={facts} />;
}

function ProviderActions({ provider }: { provider: Provider }): ReactNode {
  const check = useMutation({ mutationFn: () => api.call('POST /sign-on/check') });
  return (
    <>
      <div className="flex flex-wrap gap-2">
        <ProviderButton provider={provider} />
        <Button busy={check.isPending} onClick={() => check.mutate()}>
          Check
        </Button>
        <ConfirmButton
          needs="viewer"
          button={{ tone: 'danger', children: 'Remove' }}
          question="Remove single sign-on?"
          confirmation="Remove"
          action={() => api.call('DELETE /sign-on')}
        >
          Its sessions end, and everyone loses what a group gave them. People who have no password cannot sign
          in.
        </ConfirmButton>
      </div>
      {check.isSuccess && <Notice tone="info">{provider.name} answers, and accepts the client.</Notice>}
      {check.error && <Notice tone="failed">{check.error.message}</Notice>}
    </>
  );
}

function Passwords({ provider, areOn }: { provider: string; areOn: boolean }): ReactNode {
  const me = useMe();
  return (
    <section aria-label="Passwords" className="flex flex-wrap items-center justify-between gap-4 card p-4">
      <div className="min-w-0 flex-1 basis-64">
        <h2 className="font-medium">Passwords are {areOn ? 'on' : 'off'}</h2>
        <p className="text-muted">
          {areOn
            ? `You can turn them off once you have signed in with ${provider} yourself.`
            : 'If nobody can sign in, run runtree sign-on restore-passwords on the server.'}
        </p>
      </div>
      {!areOn ? (
        <ActionButton needs="viewer" action={() => api.call('POST /sign-on/passwords/on')}>
          Turn passwords on
        </ActionButton>
      ) : me?.isLinked ? (
        <ConfirmButton
          needs="viewer"
          button={{ children: 'Turn passwords off' }}
          question="Turn passwords off?"
          confirmation="Turn off"
          action={() => api.call('POST /sign-on/passwords/off')}
        >
          Every session that began with a password ends now. Whoever has not linked their account then needs a
          link from you.
        </ConfirmButton>
      ) : (
        <LinkAccountButton provider={provider} needsPassword={me?.hasPassword ?? false} />
      )}
    </section>
  );
}

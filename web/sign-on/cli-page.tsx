import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Navigate, useLocation } from 'react-router';
import { api, hasStatus } from '../data/api';
import { queries } from '../data/queries';
import { SignedOutPage } from '../shell/signed-out';
import { Button } from '../ui/button';
import { CopyableCode } from '../ui/copy-button';
import { Notice } from '../ui/notice';
import { Loaded } from '../ui/states';

/** Where `runtree login` sends people for its code. */
export function CliPage(): ReactNode {
  const { pathname, search } = useLocation();
  const challenge = new URLSearchParams(search).get('challenge') ?? '';
  const me = useQuery(queries.me());
  const { mutate, isPending, error, data } = useMutation({
    mutationFn: () => api.call('POST /api/v1/session/cli-code', { challenge }),
  });

  if (hasStatus(me.error, 401)) return <Navigate to="/sign-in" state={pathname + search} replace />;
  return (
    <SignedOutPage title="Sign in to the CLI">
      <Loaded query={me}>
        {({ name, workspace }) => (
          <p className="text-muted">
            A code signs a terminal in as <b className="text-ink">{name}</b>, in {workspace.name}.
          </p>
        )}
      </Loaded>
      <Notice tone="waiting">
        Go on only if you have just run <code className="font-mono whitespace-nowrap">runtree login</code>{' '}
        yourself. Give the code to nobody: they could then act as you.
      </Notice>
      {error && <Notice tone="failed">{error.message}</Notice>}
      {data ? (
        <CopyableCode title="Paste this into your terminal, within 5 minutes" text={data.code} />
      ) : (
        <Button tone="primary" className="w-full" busy={isPending} onClick={() => mutate()}>
          Show the code
        </Button>
      )}
    </SignedOutPage>
  );
}

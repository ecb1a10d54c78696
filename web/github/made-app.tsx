import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef } from 'react';
import { useSearchParams } from 'react-router';
import type { ManifestCode } from '../../domain/forge/github-app';
import { api } from '../data/api';
import { RefusalNotice } from '../next-steps/refusal-notice';
import { Notice } from '../ui/notice';

/** GitHub sends the browser back twice: with a code once the app is made, and again once it is installed. */
export function MadeApp(): ReactNode {
  const [params] = useSearchParams();
  const [code, state] = [params.get('code'), params.get('state')];
  const { mutate, error } = useMutation({
    mutationFn: (given: ManifestCode) => api.call('POST /github-apps/conversions', given),
    onSuccess: ({ installUrl }) => location.replace(installUrl),
  });
  const sentCode = useRef<string>(null);
  useEffect(() => {
    // A code works once.
    if (!code || code === sentCode.current) return;
    sentCode.current = code;
    mutate({ code, state: state ?? '' });
  }, [code, state, mutate]);

  return (
    <div className="mb-4 empty:hidden">
      {error && <RefusalNotice error={error} />}
      {code && !error && <Notice tone="info">Storing the app. GitHub then asks where to install it.</Notice>}
      {params.get('setup_action') === 'install' && (
        <Notice tone="info">The app is installed. Now choose it in a project, under Projects.</Notice>
      )}
    </div>
  );
}

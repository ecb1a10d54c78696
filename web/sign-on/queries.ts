import { useQuery } from '@tanstack/react-query';
import type { SignInOptions } from '../../domain/sign-on/sign-on';
import { api } from '../data/api';
import { read, readAll } from '../data/queries';

export const signOnQueries = {
  settings: () => read(['sign-on'], () => api.call('GET /sign-on')),
  groups: () => readAll(['sign-on', 'groups'], () => api.call('GET /sign-on/groups')),
  accounts: () => readAll(['sign-on', 'accounts'], () => api.call('GET /sign-on/accounts')),
  organisations: () => readAll(['sign-on', 'organisations'], () => api.call('GET /organisations')),
};

/** Undefined while they are read. If that fails, the form for a password is there to say what is wrong. */
export function useSignInOptions(): Omit<SignInOptions, 'url'> | undefined {
  const { data, isFetched } = useQuery({
    ...read(['sign-on', 'options'], () => api.call('GET /session/options')),
    retry: false,
    retryOnMount: false,
  });
  return data ?? (isFetched ? { provider: null, allowsPasswords: true } : undefined);
}

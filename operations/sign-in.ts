import type { Actor } from '../domain/common';
import { Refusal } from '../domain/refusal';
import type { SignIn, Viewer } from '../domain/session';
import { openPass, PASS_LIFETIME_MS, sealPass } from '../store/passes';
import { authenticate } from './authenticate';
import type { Services } from './services';

export async function signIn(services: Services, given: SignIn): Promise<{ pass: string; maxAge: number }> {
  const { secretsKey } = services;
  const token = 'token' in given ? given.token : await openPass(secretsKey, 'link', given.ticket);
  if (token === undefined) {
    throw new Refusal('unauthenticated', 'This link has expired or is incomplete. Sign in with a token.');
  }
  await authenticate(services, token);
  return { pass: await sealPass(secretsKey, 'cookie', token), maxAge: PASS_LIFETIME_MS.cookie };
}

export async function authenticateBrowser(services: Services, pass: string): Promise<Actor> {
  const token = await openPass(services.secretsKey, 'cookie', pass);
  if (!token) throw new Refusal('unauthenticated', 'This session has ended. Sign in again.');
  return authenticate(services, token);
}

export function describeViewer({ settings }: Services, { name, isInstallAdmin }: Actor): Viewer {
  const base = settings.temporalWebUrl?.replace(/\/+$/, '');
  const namespace = encodeURIComponent(settings.temporalNamespace);
  return { name, isInstallAdmin, temporalWebUrl: base ? `${base}/namespaces/${namespace}` : null };
}

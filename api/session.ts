// Signing in: a browser gets its session as a cookie, and the CLI as a token.
import { randomUUID } from 'node:crypto';
import { parseCookie } from 'cookie';
import express, { type CookieOptions, type Request, Router } from 'express';
import { z } from 'zod';
import { Id } from '../domain/common/shapes';
import { networkOf } from '../domain/network/address';
import { WorkspaceName } from '../domain/people/people';
import { Refusal, validate } from '../domain/common/refusal';
import { Channel } from '../domain/run/run';
import { SignIn } from '../domain/people/session';
import type { Credentials } from '../operations/people/authenticate';
import { KNOWN_CLIENT_MS } from '../operations/people/check-password';
import type { Visitor } from '../operations/people/entrance';
import { describeInvitation } from '../operations/people/invitations';
import type { Services } from '../operations/services';
import { signIn, signOut } from '../operations/people/sign-in';
import { API_PREFIX } from './routes';

const Headers = z.object({
  'runtree-channel': Channel.default('api'),
  'runtree-workspace': WorkspaceName.optional(),
});
const InvitationTicket = z.strictObject({ invitation: z.string() });

export function sessionRouter(services: Services): Router {
  const json = express.json({ type: () => true });
  return (
    Router()
      .post('/login', json, async (request, response) => {
        const visitor = visitorOf(services, request);
        response.status(201).json(await signIn(services, visitor, validate(SignIn, request.body)));
      })
      .delete('/login', async (request, response) => {
        await signOut(services, bearerOf(request) ?? '');
        response.status(204).end();
      })
      .post('/session', json, async (request, response) => {
        refuseCrossOrigin(request);
        const { browser = randomUUID(), ...visitor } = visitorOf(services, request);
        const given = validate(SignIn, request.body);
        const { token, expiresAt } = await signIn(services, { ...visitor, browser }, given);
        response.cookie(cookieName(services), token, {
          ...cookieOptions(request),
          expires: new Date(expiresAt),
        });
        response.cookie(browserCookieName(services), browser, {
          ...cookieOptions(request),
          path: '/',
          maxAge: KNOWN_CLIENT_MS,
        });
        response.status(204).end();
      })
      .post('/session/invitation', json, async (request, response) => {
        response.json(
          await describeInvitation(services, validate(InvitationTicket, request.body).invitation),
        );
      })
      // The cookie is sent only below the API's prefix.
      .delete('/session', (_request, response) => response.redirect(307, `${API_PREFIX}/session`))
      .delete(`${API_PREFIX}/session`, async (request, response) => {
        refuseCrossOrigin(request);
        await signOut(services, cookieOf(services, request) ?? '');
        response.clearCookie(cookieName(services), cookieOptions(request));
        response.status(204).end();
      })
  );
}

export function credentialsOf(services: Services, request: Request): Credentials {
  const token = bearerOf(request);
  const workspace = validate(Headers, request.headers)['runtree-workspace'];
  return token ? { token, workspace } : { cookie: cookieOf(services, request), workspace };
}

export function visitorOf(services: Services, { headers, ip = '' }: Request): Visitor {
  return {
    address: networkOf(ip),
    browser: Id.safeParse(parseCookie(headers.cookie ?? '')[browserCookieName(services)]).data,
    channel: validate(Headers, headers)['runtree-channel'],
  };
}

function bearerOf(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.get('Authorization') ?? '')?.[1];
}

/** It counts only where Runtree's own pages have sent it. */
function cookieOf(services: Services, request: Request): string | undefined {
  const cookie = parseCookie(request.get('Cookie') ?? '')[cookieName(services)];
  if (cookie) refuseCrossOrigin(request);
  return cookie;
}

/**
 * SameSite is not enough, since every port of a host is the same site. A page of another origin cannot add a
 * header without a CORS preflight, which Runtree never grants.
 */
function refuseCrossOrigin(request: Request): void {
  const isForeign = ['cross-site', 'same-site'].includes(request.get('Sec-Fetch-Site') ?? '');
  if (isForeign || (request.method !== 'GET' && request.get('Runtree-Channel') !== 'web')) {
    throw new Refusal('forbidden', "Only Runtree's own pages may use its cookie. Send a token instead.");
  }
}

/** Cookies ignore the port, and two installs may share a host. */
function cookieName({ installId }: Services): string {
  return `runtree-${installId}`;
}

/** This one outlasts the session, and grants nothing but a count of wrong passwords of its own. */
function browserCookieName(services: Services): string {
  return `${cookieName(services)}-browser`;
}

function cookieOptions(request: Request): CookieOptions {
  // Behind a proxy that ends TLS, only the browser knows the scheme.
  const secure = request.get('Origin')?.startsWith('https:');
  return { httpOnly: true, sameSite: 'strict', path: API_PREFIX, secure };
}

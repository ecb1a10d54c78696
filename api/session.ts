// Signing in: a browser gets its session as a cookie, and the CLI as a token.
import { randomUUID } from 'node:crypto';
import { parseCookie } from 'cookie';
import { type CookieOptions, type Request, type Response, Router } from 'express';
import { z } from 'zod';
import type { Caller, NewSession, Visitor } from '../domain/people/session';
import { Id } from '../domain/common/shapes';
import { networkOf } from '../domain/network/address';
import { WorkspaceName } from '../domain/people/people';
import { conflict, Refusal, validate } from '../domain/common/refusal';
import { authenticate, type Credentials } from '../operations/people/authenticate';
import { KNOWN_CLIENT_MS } from '../operations/people/check-password';
import { describeInvitation } from '../operations/people/invitations';
import type { Services } from '../operations/services';
import { signIn, signOut } from '../operations/people/sign-in';
import { createCliCode } from '../operations/sign-on/cli';
import { beginLinking, beginSignOn, type Departure, finishSignOn } from '../operations/sign-on/flow';
import { describeSignInOptions } from '../operations/sign-on/provider';
import { SIGN_ON_MS } from '../operations/sign-on/sealed-state';
import { type Result, sendAnswer } from './answer';
import { readJson } from './input';
import { ClientKind } from './routes/headers';
import { sessionRoutes } from './routes/session';
import { API_PREFIX, type Parsed, type RouteSpec, splitSignature } from './routes/spec';

const Headers = z.object({
  'runtree-channel': ClientKind.default('api'),
  'runtree-workspace': WorkspaceName.optional(),
});

type SessionRoutes = typeof sessionRoutes;

/** `body` validates when it is called, so that the request's origin can be checked first. */
type SessionHandler<Spec = Required<RouteSpec>> = (
  request: Request,
  response: Response,
  body: () => Parsed<Spec, 'body'>,
) => Promise<Result<Spec>>;

export function sessionRouter(services: Services): Router {
  const handlers: { [S in keyof SessionRoutes]: SessionHandler<SessionRoutes[S]> } = {
    'POST /login': (request, _response, body) => signIn(services, visitorOf(services, request), body()),
    'DELETE /login': (request) => signOut(services, bearerOf(request) ?? ''),
    'POST /session': async (request, response, body) => {
      refuseCrossOrigin(request);
      const visitor = browserOf(services, request);
      setSessionCookies(services, response, visitor, await signIn(services, visitor, body()));
    },
    'POST /session/invitation': (_request, _response, body) =>
      describeInvitation(services, body().invitation),
    'DELETE /api/v1/session': async (request, response) => {
      refuseCrossOrigin(request);
      await signOut(services, cookieOf(services, request) ?? '');
      response.clearCookie(cookieName(services), cookieOptions(request));
    },

    'GET /session/options': () => describeSignInOptions(services),
    'POST /session/sign-on': async (request, response, body) => {
      requirePublicOrigin(services, request);
      return depart(services, response, await beginSignOn(services, visitorOf(services, request), body()));
    },
    'POST /api/v1/session/link': async (request, response, body) => {
      requirePublicOrigin(services, request);
      const caller = { ...(await callerOf(services, request)), ...visitorOf(services, request) };
      return depart(services, response, await beginLinking(services, caller, body().password));
    },
    'POST /session/sign-on/finish': async (request, response, body) => {
      refuseCrossOrigin(request);
      const { query } = body();
      const name = signOnCookieName(services, new URLSearchParams(query).get('state') ?? '');
      const sealed = parseCookie(request.get('Cookie') ?? '')[name];
      if (sealed) response.clearCookie(name, signOnCookieOptions(request));
      const visitor = browserOf(services, request);
      const outcome = await finishSignOn(services, visitor, query, sealed);
      if ('signOn' in outcome) return { question: outcome };
      setSessionCookies(services, response, visitor, outcome);
      return { question: null };
    },
    'POST /api/v1/session/cli-code': async (request, _response, body) =>
      createCliCode(services, await callerOf(services, request), body().challenge),
  };

  const router = Router();
  for (const [signature, spec] of Object.entries<Partial<RouteSpec>>(sessionRoutes)) {
    const { method, path } = splitSignature(signature);
    const handler = handlers[signature as keyof SessionRoutes] as SessionHandler;
    router[method](path, async (request, response) => {
      const json = spec.body && (await readJson(request));
      const body = (): unknown => spec.body && validate(spec.body, json);
      await sendAnswer(spec, response, await handler(request, response, body));
    });
  }
  // The cookie is sent only below the API's prefix.
  return router.delete('/session', (_request, response) => response.redirect(307, `${API_PREFIX}/session`));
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

function callerOf(services: Services, request: Request): Promise<Caller> {
  return authenticate(services, credentialsOf(services, request));
}

function browserOf(services: Services, request: Request): Required<Visitor> {
  const { browser = randomUUID(), ...visitor } = visitorOf(services, request);
  return { ...visitor, browser };
}

function setSessionCookies(
  services: Services,
  response: Response,
  { browser }: Required<Visitor>,
  { token, expiresAt }: NewSession,
): void {
  const options = cookieOptions(response.req);
  response.cookie(cookieName(services), token, { ...options, expires: new Date(expiresAt) });
  response.cookie(browserCookieName(services), browser, { ...options, path: '/', maxAge: KNOWN_CLIENT_MS });
}

/** The provider sends people back to a page, whose own request finishes the sign-on. So this cookie can be strict too. */
function depart(services: Services, response: Response, { url, state, sealed }: Departure): { url: string } {
  const options = { ...signOnCookieOptions(response.req), maxAge: SIGN_ON_MS };
  response.cookie(signOnCookieName(services, state), sealed, options);
  return { url };
}

/** People come back to the public address, which would not be sent a cookie from any other. */
function requirePublicOrigin({ settings: { publicUrl } }: Services, request: Request): void {
  refuseCrossOrigin(request);
  if (request.get('Origin') !== new URL(publicUrl).origin) {
    throw conflict(`Single sign-on works only at ${publicUrl}. Open Runtree there.`);
  }
}

function bearerOf(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.get('Authorization') ?? '')?.[1];
}

/** The session cookie, which only Runtree's own pages may send. */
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

/** This cookie outlasts the session. It only gives a known browser its own count of wrong passwords. */
function browserCookieName(services: Services): string {
  return `${cookieName(services)}-browser`;
}

/** One for each sign-on, since several tabs may begin one. */
function signOnCookieName(services: Services, state: string): string {
  return `${cookieName(services)}-sign-on-${state}`;
}

function signOnCookieOptions(request: Request): CookieOptions {
  return { ...cookieOptions(request), path: '/session/sign-on/finish' };
}

function cookieOptions(request: Request): CookieOptions {
  // Behind a proxy that ends TLS, only the browser knows the scheme.
  const secure = request.get('Origin')?.startsWith('https:');
  return { httpOnly: true, sameSite: 'strict', path: API_PREFIX, secure };
}

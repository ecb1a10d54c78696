// Signing a browser in with a cookie.
import { parseCookie } from 'cookie';
import express, { type CookieOptions, type Request, Router } from 'express';
import { Refusal, validate } from '../domain/refusal';
import { SignIn } from '../domain/session';
import type { Services } from '../operations/services';
import { signIn } from '../operations/sign-in';

export function sessionRouter(services: Services): Router {
  return Router()
    .post('/session', express.json(), async (request, response) => {
      refuseCrossOrigin(request);
      const { pass, maxAge } = await signIn(services, validate(SignIn, request.body));
      response.cookie(cookieName(services), pass, { ...cookieOptions(request), maxAge });
      response.status(204).end();
    })
    .delete('/session', (request, response) => {
      refuseCrossOrigin(request);
      response.clearCookie(cookieName(services), cookieOptions(request));
      response.status(204).end();
    });
}

/** The pass in the request's cookie. It counts only where Runtree's own pages have sent it. */
export function passOf(services: Services, request: Request): string | undefined {
  const pass = parseCookie(request.get('Cookie') ?? '')[cookieName(services)];
  if (pass) refuseCrossOrigin(request);
  return pass;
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

function cookieOptions(request: Request): CookieOptions {
  // Behind a proxy that ends TLS, only the browser knows the scheme.
  const secure = request.get('Origin')?.startsWith('https:');
  return { httpOnly: true, sameSite: 'strict', path: '/api/v1', secure };
}

// Serves the built web app, and the headers that stop agents' text from running in it.
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import express, { type RequestHandler, type Response, Router } from 'express';
import helmet from 'helmet';
import { NEW_APP_PAGE } from '../domain/forge/github-app';
import { PACKAGE_ROOT } from '../server/settings';

const BUILD = join(PACKAGE_ROOT, 'dist/web');
const PAGES =
  /^\/((today|runs|tasks|approvals|usage|triggers|workflows|settings|organisations|sign-in)(\/.*)?)?$/;
const SELF = "'self'";
const NONE = "'none'";

export function securityHeaders(): RequestHandler {
  return helmet({
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: NONE,
        scriptSrc: SELF,
        // The editor and the dialogs add style elements.
        styleSrc: [SELF, (_request, response) => `'nonce-${nonceOf(response as Response)}'`],
        imgSrc: SELF,
        mediaSrc: SELF,
        fontSrc: SELF,
        connectSrc: SELF,
        baseUri: NONE,
        // The manifest of a GitHub App is posted to any GitHub, which may send the browser on to sign in.
        formAction: [({ url }) => (url?.split('?')[0] === NEW_APP_PAGE ? '*' : NONE)],
        frameAncestors: NONE,
      },
    },
    // HSTS is left to the proxy that terminates TLS.
    strictTransportSecurity: false,
  });
}

export function webRouter(): Router {
  return Router()
    .use('/assets', express.static(join(BUILD, 'assets'), { immutable: true, maxAge: '1y' }))
    .get(PAGES, async (_request, response) => {
      const page = await readFile(join(BUILD, 'index.html'), 'utf8');
      response.set('Cache-Control', 'no-store').send(page.replaceAll('CSP_NONCE', nonceOf(response)));
    });
}

function nonceOf({ locals }: Response): string {
  return (locals.nonce ??= randomBytes(16).toString('base64')) as string;
}

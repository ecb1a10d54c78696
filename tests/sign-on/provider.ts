import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { Api } from '../support/api';

/** A real OpenID provider on loopback, with one client. `httpsUrl` is that of a server which ends TLS for it. */
export async function startProvider(runtreeUrl, httpsUrl?) {
  const child = fork(join(__dirname, 'provider-process.mjs'), {
    env: {},
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const tell = async (message) => {
    child.send(message);
    return (await once(child, 'message'))[0];
  };
  const [clientId, clientSecret] = ['runtree', randomUUID()];
  const redirect_uris = [`${runtreeUrl}/sign-in/callback`];
  const { issuer, url } = await tell({
    httpsUrl,
    client: { client_id: clientId, client_secret: clientSecret, redirect_uris },
  });
  return {
    settings: { name: 'Acme ID', issuer, clientId, clientSecret },
    url,
    tell,
    /** By default the claims come only from the userinfo endpoint. */
    set: (account, claims, use = 'userinfo') => tell({ accounts: { [account]: { [use]: claims } } }),
    stop: () => child.kill(),
  };
}

/** Makes the requests of Runtree's pages, and keeps cookies. */
export class Visit {
  cookies = new Map();

  constructor(readonly url) {}

  async #fetch(url, init = {}) {
    const cookie = [...this.cookies].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(url, { ...init, redirect: 'manual', headers: { cookie, ...init.headers } });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line);
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
    return response;
  }

  async post(path, body, url = this.url) {
    const headers = { origin: this.url, 'runtree-channel': 'web' };
    const response = await this.#fetch(url + path, { method: 'POST', body: JSON.stringify(body), headers });
    return { status: response.status, ...(response.status !== 204 && (await response.json())) };
  }

  /** Signs in at the provider, and gives the query with which it sends the browser back. */
  async atProvider({ url, detail }, account) {
    if (!url) throw new Error(detail);
    for (const name of this.cookies.keys()) if (name.startsWith('_')) this.cookies.delete(name);
    let next = new URL(url);
    while (next.origin !== this.url) {
      if (next.pathname.startsWith('/interaction/')) next.searchParams.set('account', account);
      next = new URL((await this.#fetch(next)).headers.get('location'), next);
    }
    return next.search;
  }

  async leave(account, start = {}) {
    return this.atProvider(await this.post('/session/sign-on', start), account);
  }

  finish(query, url?) {
    return this.post('/session/sign-on/finish', { query }, url);
  }

  async signOn(account, start?) {
    return this.finish(await this.leave(account, start));
  }

  async link(account, password?) {
    return this.finish(await this.atProvider(await this.post('/api/v1/session/link', { password }), account));
  }

  /** The API, as this visit's session sees it. */
  get api() {
    return new Api(
      this.url,
      [...this.cookies.values()].find((value) => value.startsWith('rts_')),
    );
  }
}

// `oidc-provider`, with a plain page to sign in on. It is an ES module, which Jest cannot load, so it has a process.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import process from 'node:process';
import { URL } from 'node:url';
import Provider from 'oidc-provider';

const LOGIN_PAGE = `<!doctype html><title>Provider</title><form>
  <label>Account <input name="account"></label><button>Continue</button><button name="deny" value="1">Cancel</button>
</form>`;

const [{ client, httpsUrl }] = await once(process, 'message');
const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const url = `http://127.0.0.1:${server.address().port}`;
const issuer = httpsUrl ?? url;

/** What the test has set: each account's claims, and faults. */
let state = { accounts: {} };

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const provider = new Provider(issuer, {
  clients: [client],
  jwks: { keys: [privateKey.export({ format: 'jwk' })] },
  cookies: { keys: [randomUUID()] },
  clockTolerance: 0,
  ttl: { AuthorizationCode: () => state.codeSeconds ?? 60 },
  pkce: { required: () => true },
  claims: { email: ['email', 'email_verified'], profile: ['preferred_username'], groups: ['groups'] },
  conformIdTokenClaims: false,
  features: { devInteractions: { enabled: false } },
  findAccount: (_context, sub) => ({
    accountId: sub,
    claims: (use) => ({ sub, ...state.accounts[sub]?.[use] }),
  }),
});
provider.proxy = true;
const answer = provider.callback();

async function logIn(request, response, query) {
  if (query.size === 0) return response.setHeader('Content-Type', 'text/html').end(LOGIN_PAGE);
  if (query.has('deny')) {
    const denial = { error: 'access_denied', error_description: 'The person said no' };
    return provider.interactionFinished(request, response, denial);
  }
  const { params } = await provider.interactionDetails(request, response);
  const accountId = query.get('account');
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

server.on('request', (request, response) => {
  const { pathname, searchParams } = new URL(request.url, issuer);
  if (httpsUrl === `https://${request.headers.host}`) request.headers['x-forwarded-proto'] = 'https';
  if (state.isDown) request.socket.destroy();
  else if (pathname === state.failingPath) response.writeHead(503).end();
  else if (pathname.startsWith('/interaction/')) void logIn(request, response, searchParams);
  else answer(request, response);
});

process.on('message', async ({ clientSecret, ...changes }) => {
  if (clientSecret) (await provider.Client.find(client.client_id)).clientSecret = clientSecret;
  state = { ...state, ...changes, accounts: { ...state.accounts, ...changes.accounts } };
  process.send({});
});
process.on('disconnect', () => process.exit());
process.send({ issuer, url });

// The authorization code flow of OpenID Connect. Nothing is cached, so each step finds out whether the provider is up.
import { randomBytes } from 'node:crypto';
import type * as OpenId from 'openid-client' with { 'resolution-mode': 'import' };
import { Refusal } from '../domain/common/refusal';
import { messageOf, shorten } from '../domain/common/text';
import { needsUserInfo, type Person, readPerson } from '../domain/sign-on/claims';
import { bareIssuer, DISCOVERY_PATH, type Provider } from '../domain/sign-on/sign-on';
import { fetchOutside, rootCauseOf } from './proxy';

const TIMEOUT_SECONDS = 10;
const MAX_REASON_LENGTH = 300;
const ASK_THE_ADMIN = "Try again later, or tell the install's admin.";

export type Client = Provider & { clientSecret: string; redirectUrl: string };

/** The random values that tie the provider's answer to one request. */
export type Checks = Record<'state' | 'nonce' | 'verifier', string>;

/** A failure at the provider, with the setting that may be its cause. */
export class ProviderFault extends Refusal {
  constructor(
    readonly field: 'issuer' | 'clientSecret',
    readonly reason: string,
    advice = ASK_THE_ADMIN,
  ) {
    super('conflict', `${reason}. ${advice}`);
  }
}

export class OpenIdProvider {
  private constructor(
    private readonly library: typeof OpenId,
    private readonly configuration: OpenId.Configuration,
    private readonly client: Client,
  ) {}

  static async discover(client: Client): Promise<OpenIdProvider> {
    const library = await import('openid-client');
    const url = new URL(bareIssuer(client.issuer) + DISCOVERY_PATH);
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- Only an issuer on loopback can be plain HTTP.
    const overHttp = url.protocol === 'http:' ? [library.allowInsecureRequests] : [];
    const configuration = await library
      .discovery(url, client.clientId, undefined, authentication(library, client.clientSecret), {
        timeout: TIMEOUT_SECONDS,
        execute: [library.enableNonRepudiationChecks, ...overHttp],
        [library.customFetch]: (address, init) => reach(client, address, init),
      })
      .catch((error: unknown) => {
        throw faultIn(error) ?? new ProviderFault('issuer', `${url.href} describes no OpenID provider`);
      });

    const provider = new OpenIdProvider(library, configuration, client);
    // This also refuses Entra ID's `common`, through which any tenant could claim any group.
    if (bareIssuer(provider.issuer) !== bareIssuer(client.issuer)) {
      throw new ProviderFault(
        'issuer',
        `The provider there has another issuer: ${shorten(provider.issuer, 200)}`,
      );
    }
    return provider;
  }

  /** As the provider spells it. */
  get issuer(): string {
    return this.configuration.serverMetadata().issuer;
  }

  /** Redeems a made-up code. A provider that accepts the client then complains of the code instead. */
  async checkClient(): Promise<void> {
    const { verifier, state: code } = newChecks();
    const parameters = { code, code_verifier: verifier, redirect_uri: this.client.redirectUrl };
    await this.library
      .genericGrantRequest(this.configuration, 'authorization_code', parameters)
      .catch((error: unknown) => {
        const isAboutCode = error instanceof this.library.ResponseBodyError && !this.#refusesClient(error);
        if (!isAboutCode) throw this.#explain(error);
      });
  }

  async begin(): Promise<{ url: string; checks: Checks }> {
    const checks = newChecks();
    const offersGroups = this.configuration.serverMetadata().scopes_supported?.includes('groups');
    const scopes = this.client.scopes ?? `email profile${offersGroups ? ' groups' : ''}`;
    const url = this.library.buildAuthorizationUrl(this.configuration, {
      redirect_uri: this.client.redirectUrl,
      scope: [...new Set(['openid', ...scopes.split(/[\s,]+/)])].join(' '),
      state: checks.state,
      nonce: checks.nonce,
      code_challenge: await this.library.calculatePKCECodeChallenge(checks.verifier),
      code_challenge_method: 'S256',
    });
    return { url: url.href, checks };
  }

  /** `query` is that of the address to which the provider sent the browser back. */
  async finish(query: string, { state, nonce, verifier }: Checks): Promise<Person> {
    const { library, configuration, client } = this;
    const url = Object.assign(new URL(client.redirectUrl), { search: query });
    const tokens = await library
      .authorizationCodeGrant(configuration, url, {
        expectedState: state,
        expectedNonce: nonce,
        pkceCodeVerifier: verifier,
      })
      .catch((error: unknown) => {
        throw this.#explain(error);
      });
    // The library requires an ID token wherever a nonce is expected.
    const idToken = tokens.claims() as OpenId.IDToken;

    const asks =
      configuration.serverMetadata().userinfo_endpoint && needsUserInfo(idToken, client.groupsClaim);
    if (!asks) return readPerson(idToken, {}, client.groupsClaim);
    // To go on without the answer would take a fault for "in no group", and take the person's roles away.
    const userInfo = await library
      .fetchUserInfo(configuration, tokens.access_token, idToken.sub)
      .catch((error: unknown) => {
        throw faultIn(error) ?? new ProviderFault('issuer', `${client.name} did not give your profile`);
      });
    return readPerson(idToken, userInfo, client.groupsClaim);
  }

  #explain(error: unknown): ProviderFault {
    const { AuthorizationResponseError, ResponseBodyError } = this.library;
    const { name, clientSecret } = this.client;
    const quote = (text: string): string =>
      shorten(text.replaceAll(clientSecret, '[secret]'), MAX_REASON_LENGTH).replace(/\.$/, '');

    if (this.#refusesClient(error)) {
      const reason = `${name} does not accept Runtree's client ID or secret`;
      return new ProviderFault('clientSecret', reason, "The install's admin must enter them again.");
    }
    if (!(error instanceof AuthorizationResponseError || error instanceof ResponseBodyError)) {
      const { cause } = error as Error;
      const detail = quote(messageOf(cause instanceof Error ? cause : error));
      return faultIn(error) ?? new ProviderFault('issuer', `The answer of ${name} is not valid (${detail})`);
    }
    const said = quote(error.error_description ?? error.error);
    if (error.error === 'access_denied') {
      const advice = `Try again, or ask whoever manages ${name} for access to Runtree.`;
      return new ProviderFault('issuer', `The sign-in was declined at ${name} (${said})`, advice);
    }
    return error.error === 'invalid_grant'
      ? new ProviderFault('issuer', `The code from ${name} has expired or has been used`, 'Sign in again.')
      : new ProviderFault('issuer', `${name} refused the sign-in (${said})`);
  }

  #refusesClient(error: unknown): boolean {
    if (error instanceof this.library.WWWAuthenticateChallengeError) return true;
    return (
      error instanceof this.library.ResponseBodyError &&
      ['invalid_client', 'unauthorized_client'].includes(error.error)
    );
  }
}

function newChecks(): Checks {
  const random = (): string => randomBytes(32).toString('base64url');
  return { state: random(), nonce: random(), verifier: random() };
}

/** In the body where the provider allows it, since providers disagree on how the header is encoded. */
function authentication(library: typeof OpenId, secret: string): OpenId.ClientAuth {
  return (server, ...request) => {
    const inBody = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    return (inBody ? library.ClientSecretPost : library.ClientSecretBasic)(secret)(server, ...request);
  };
}

async function reach({ name }: Client, address: string, init: RequestInit): Promise<Response> {
  const down = (why: string): ProviderFault =>
    new ProviderFault('issuer', `${name} does not answer (${why})`);
  const response = await fetchOutside(new URL(address), init).catch((error: unknown) => {
    const { code, message } = rootCauseOf(error) as NodeJS.ErrnoException;
    throw down(message || String(code));
  });
  if (response.status < 500 && response.status !== 429) return response;
  await response.body?.cancel();
  throw down(`status ${response.status}`);
}

/** The library wraps what `reach` throws. */
function faultIn(error: unknown): ProviderFault | undefined {
  const cause = rootCauseOf(error);
  return cause instanceof ProviderFault ? cause : undefined;
}

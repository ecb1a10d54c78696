// The install's admin sets the provider up, checks it and removes it.
import { conflict, invalid, type Refusal } from '../../domain/common/refusal';
import { type Caller, requireInstallAdmin } from '../../domain/people/session';
import {
  bareIssuer,
  type Provider,
  PROVIDER_DEFAULTS,
  type ProviderChanges,
  redirectUrlOf,
  type SignInOptions,
  type SignOnSettings,
} from '../../domain/sign-on/sign-on';
import { type Client, OpenIdProvider, ProviderFault } from '../../integrations/openid';
import type { Db } from '../../store/database';
import { deleteMappings, selectMappings } from '../../store/groups';
import { forgetGroups } from '../../store/identities';
import { deleteSessionsBegunBy } from '../../store/sessions';
import {
  deleteProvider,
  findProvider,
  lockSignOn,
  type StoredProvider,
  unsealClientSecret,
  updateIsClaimUntried,
  upsertProvider,
} from '../../store/sign-on';
import type { Services } from '../services';
import { announceAll, applyToEveryoneIn } from './apply-groups';
import { keepLapsedOut } from './lapsed';

export async function describeSignInOptions({ db, settings }: Services): Promise<SignInOptions> {
  const provider = await findProvider(db);
  return {
    url: settings.publicUrl,
    provider: provider?.name ?? null,
    allowsPasswords: provider?.allowsPasswords ?? true,
  };
}

export async function describeSignOn({ db, settings }: Services, caller: Caller): Promise<SignOnSettings> {
  requireInstallAdmin(caller);
  const stored = await findProvider(db);
  return {
    redirectUrl: redirectUrlOf(settings.publicUrl),
    provider: stored && settingsOf(stored),
    allowsPasswords: stored?.allowsPasswords ?? true,
  };
}

/** Nothing is stored unless the provider answers and accepts the client. */
export async function saveProvider(
  services: Services,
  caller: Caller,
  changes: ProviderChanges,
): Promise<SignOnSettings> {
  requireInstallAdmin(caller);
  const client = withChanges(services, await findProvider(services.db), changes);
  const { issuer } = await checkClient(client).catch((error: unknown) => {
    throw error instanceof ProviderFault ? invalid(error.field, error.reason) : error;
  });

  await services.db.$transaction(async (tx) => {
    await lockSignOn(tx);
    const before = await findProvider(tx);
    if (before && !isSameClient(before, client)) {
      if (!before.allowsPasswords) throw passwordsAreOff('change to another issuer or client');
      await deleteSessionsBegunBy(tx, 'provider');
    }
    await upsertProvider(tx, services.secretsKey, settingsOf({ ...client, issuer }), client.clientSecret);
    if (before && !asksForSameGroups(before, client)) await updateIsClaimUntried(tx, true);
  });
  return describeSignOn(services, caller);
}

export async function checkProvider(services: Services, caller: Caller): Promise<SignOnSettings> {
  requireInstallAdmin(caller);
  await checkClient(clientOf(services, await readProvider(services.db)));
  return describeSignOn(services, caller);
}

/** Also ends the sessions that began with it, and takes back what its groups gave. */
export async function removeProvider(services: Services, caller: Caller): Promise<void> {
  requireInstallAdmin(caller);
  const changed = await services.db.$transaction(async (tx) => {
    await lockSignOn(tx);
    if (!(await readProvider(tx)).allowsPasswords) throw passwordsAreOff('remove single sign-on');
    const groups = (await selectMappings(tx)).map(({ group }) => group);
    await deleteProvider(tx);
    await deleteMappings(tx);
    await deleteSessionsBegunBy(tx, 'provider');
    const workspaceIds = await applyToEveryoneIn(tx, groups);
    await keepLapsedOut(tx);
    await forgetGroups(tx);
    return workspaceIds;
  });
  await announceAll(services, changed);
}

export async function readProvider(db: Db): Promise<StoredProvider> {
  const provider = await findProvider(db);
  if (!provider) throw conflict('Single sign-on is not set up.');
  return provider;
}

export function clientOf({ secretsKey, settings }: Services, stored: StoredProvider): Client {
  const clientSecret = unsealClientSecret(secretsKey, stored);
  if (!clientSecret) {
    throw conflict(
      `The client secret for ${stored.name} does not open with this install's secrets key. The install's admin must enter it again.`,
    );
  }
  return { ...settingsOf(stored), clientSecret, redirectUrl: redirectUrlOf(settings.publicUrl) };
}

async function checkClient(client: Client): Promise<OpenIdProvider> {
  const provider = await OpenIdProvider.discover(client);
  await provider.checkClient();
  return provider;
}

function withChanges(services: Services, stored: StoredProvider | null, changes: ProviderChanges): Client {
  const { issuer, clientId, ...rest } = {
    ...PROVIDER_DEFAULTS,
    ...(stored && settingsOf(stored)),
    ...changes,
  };
  if (!issuer) throw invalid('issuer', 'is required');
  if (!clientId) throw invalid('clientId', 'is required');
  // The stored secret is never sent to another issuer.
  const keepsSecret = stored && isSameClient(stored, { issuer, clientId });
  const clientSecret = rest.clientSecret ?? (keepsSecret && clientOf(services, stored).clientSecret);
  if (!clientSecret) throw invalid('clientSecret', 'is required with a new issuer or client');
  // A name that nobody chose follows the issuer.
  const chosenName = stored && stored.name !== hostOf(stored.issuer) ? stored.name : undefined;
  const name = changes.name ?? chosenName ?? hostOf(issuer);
  return {
    ...rest,
    name,
    issuer,
    clientId,
    clientSecret,
    redirectUrl: redirectUrlOf(services.settings.publicUrl),
  };
}

function hostOf(issuer: string): string {
  return new URL(issuer).hostname.slice(-40);
}

function isSameClient(one: Provider, other: Pick<Provider, 'issuer' | 'clientId'>): boolean {
  return bareIssuer(one.issuer) === bareIssuer(other.issuer) && one.clientId === other.clientId;
}

function asksForSameGroups(one: Provider, other: Provider): boolean {
  return isSameClient(one, other) && one.groupsClaim === other.groupsClaim && one.scopes === other.scopes;
}

function settingsOf(provider: Provider): Provider {
  const { name, issuer, clientId, scopes, groupsClaim, sessionHours, tokenDays } = provider;
  return { name, issuer, clientId, scopes, groupsClaim, sessionHours, tokenDays };
}

function passwordsAreOff(action: string): Refusal {
  return conflict(`Turn passwords on before you ${action}, or nobody could sign in.`);
}

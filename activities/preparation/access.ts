// What a run may reach: its model, and its hosts.
import { providerOf } from '../../domain/agent/choice';
import { mcpHostsOf } from '../../domain/agent/mcp-hosts';
import {
  apiRoot,
  isClaudeSubscription,
  isSignIn,
  otherIssuer,
  type Provider,
  SIGN_IN_HOSTS,
} from '../../domain/agent/provider';
import type { Grant, ModelGrant } from '../../domain/network/gateway';
import { RunFault } from '../../domain/run/failure';
import type { SandboxRun } from '../../domain/run/stored';
import { type RevealedSecret, whyNoKey } from '../../domain/secret/secret';
import { isUsedUp, tokensOf } from '../../domain/usage/budget';
import { GATEWAY_URL, MODEL_ROUTE } from '../../images/layout';
import { revealModelKey } from '../../operations/secrets/reveal';
import { reserveAllowance, treeBudgetsOver } from '../../operations/usage/share-budgets';
import type { ModelAccess } from '../agents/agent';
import { npmRegistry } from '../containers/image';
import type { WorkerContext } from '../context';

export interface Credential extends RevealedSecret {
  provider: Provider;
}

/** Undefined for a command. */
export async function credentialOf(context: WorkerContext, run: SandboxRun): Promise<Credential | undefined> {
  const { agent } = run.spec;
  const provider = providerOf(run.spec);
  if (!provider) return undefined;

  const secret = await revealModelKey(context, run, provider);
  const flaw = whyNoKey(secret.value);
  if (flaw) throw new RunFault('auth', `The secret ${secret.name} ${flaw}`);
  if (agent !== 'claude' && isClaudeSubscription(secret.value)) {
    throw new RunFault(
      'auth',
      `The secret ${secret.name} is a Claude subscription's token, which only claude can use`,
    );
  }
  const issuer = otherIssuer(secret, provider);
  if (issuer) {
    throw new RunFault(
      'auth',
      `The secret ${secret.name} looks like a key for ${issuer}, so it was not sent to ${provider}`,
      "Correct the secret, or the profile's key or provider, then restart the task.",
    );
  }
  return { ...secret, provider };
}

/** What the agent is told. */
export function modelAccess({ provider, value }: Credential, token: string): ModelAccess {
  return {
    provider,
    url: GATEWAY_URL + MODEL_ROUTE,
    key: isSignIn(provider) ? value : token,
    subscription: isClaudeSubscription(value),
  };
}

/** What the gateway is told. It reserves the run's first allowance. */
export async function grantFor(
  context: WorkerContext,
  run: SandboxRun,
  credential: Credential | undefined,
  { allowedHosts, registries }: Record<'allowedHosts' | 'registries', string[]>,
): Promise<Omit<Grant, 'tokenHash'>> {
  const ownRegistry = new URL(npmRegistry()).host;
  return {
    projectId: run.projectId,
    model: credential && (await modelGrant(context, run, credential)),
    hosts: [
      ...allowedHosts,
      ...registries,
      ...mcpHostsOf(run.spec.profile),
      ...(isSignIn(credential?.provider) ? SIGN_IN_HOSTS[credential.provider] : []),
    ],
    trustedHosts: registries.filter((host) => host === ownRegistry),
  };
}

async function modelGrant(
  context: WorkerContext,
  run: SandboxRun,
  credential: Credential,
): Promise<ModelGrant | undefined> {
  const { provider, name, value, baseUrl } = credential;
  if (isSignIn(provider)) return undefined;

  const trees = await treeBudgetsOver(context, run);
  const { allowance, spentUsd } = await reserveAllowance(context, run.id, trees);
  if (allowance?.final && isUsedUp(spentUsd, allowance.usd)) {
    throw new RunFault('budget_exceeded', allowance.cause, allowance.nextStep);
  }
  const { limits, budget, profile } = run.spec;
  return {
    provider,
    apiRoot: apiRoot(provider, baseUrl),
    secret: name,
    key: value,
    retrySeconds: limits.retrySeconds,
    prices: profile?.prices ?? {},
    budget,
    allowance,
    spentBefore: { usd: run.totalCostUsd, tokens: tokensOf(run.usage) },
  };
}

// What a run may reach: its model, and its hosts.
import { AGENTS } from '../../domain/agent/agent';
import { providerOf } from '../../domain/agent/choice';
import { type CloudAccount, cloudApiRoot, CLOUDS } from '../../domain/agent/cloud';
import { cloudModelId, whyNoModel } from '../../domain/agent/cloud-models';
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
import { ownersPrices } from '../../domain/secret/limits';
import { type RevealedSecret, whyNoKey } from '../../domain/secret/secret';
import { isUsedUp, tokensOf } from '../../domain/usage/budget';
import { GATEWAY_URL, MODEL_ROUTE } from '../../images/layout';
import { revealModelKey } from '../../operations/secrets/reveal';
import { reserveAllowance, treeBudgetsOver } from '../../operations/usage/share-budgets';
import { loadProfiles } from '../../store/profiles';
import { findBudgetedOrganisation } from '../../store/spending';
import type { ModelAccess } from '../agents/agent';
import { npmRegistry } from '../containers/image';
import type { WorkerContext } from '../context';

export interface Credential extends RevealedSecret {
  provider: Provider;
}

/** Undefined for a command. */
export async function credentialOf(context: WorkerContext, run: SandboxRun): Promise<Credential | undefined> {
  const provider = providerOf(run.spec);
  if (!provider) return undefined;

  const secret = await revealModelKey(context, run, provider);
  if (secret.cloud) checkCloud(run, provider, secret.name, secret.cloud);
  else checkKey(run, provider, secret);
  return { ...secret, provider };
}

function checkCloud({ spec }: SandboxRun, provider: Provider, name: string, cloud: CloudAccount): void {
  const { label, agent, provider: served } = CLOUDS[cloud.provider];
  if (agent !== spec.agent || provider !== served) {
    throw new RunFault(
      'auth',
      `The secret ${name} is for ${label}, which only ${agent} can use`,
      "Correct the profile's key or agent, then restart the task.",
    );
  }
  // The CLI resolves an alias such as `opus`, and the gateway judges what it then asks for.
  if (spec.model && /[.:/]/.test(spec.model) && !cloudModelId(cloud, spec.model)) {
    throw new RunFault(
      'model_unavailable',
      whyNoModel(name),
      `List ${spec.model} there, or choose another model.`,
    );
  }
}

function checkKey({ spec: { agent } }: SandboxRun, provider: Provider, secret: RevealedSecret): void {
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
}

/** What the agent is told. */
export function modelAccess({ provider, value, cloud }: Credential, token: string): ModelAccess {
  return {
    provider,
    url: GATEWAY_URL + MODEL_ROUTE,
    key: isSignIn(provider) ? value : token,
    subscription: isClaudeSubscription(value),
    cloud: cloud?.provider,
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
  const { provider, name, value, baseUrl, cloud, shared } = credential;
  if (isSignIn(provider)) return undefined;

  const trees = await treeBudgetsOver(context, run);
  const { allowance, spentUsd } = await reserveAllowance(context, run.id, trees);
  if (allowance?.final && isUsedUp(spentUsd, allowance.usd)) {
    throw new RunFault('budget_exceeded', allowance.cause, allowance.nextStep);
  }
  const { limits, budget, profile, model, agent } = run.spec;
  // An organisation's budget counts the calls on every key.
  const isPricedByOwner = shared || (await findBudgetedOrganisation(context.db, run)) !== undefined;
  return {
    provider,
    apiRoot: cloud ? cloudApiRoot(cloud, baseUrl) : apiRoot(provider, baseUrl),
    secret: name,
    key: value,
    ...(cloud && { cloud, runsModel: model ?? AGENTS[agent].defaultModel }),
    retrySeconds: limits.retrySeconds,
    isPricedByOwner,
    prices: isPricedByOwner
      ? ownersPrices(name, profile, await loadProfiles(context.db, run))
      : (profile?.prices ?? {}),
    budget,
    allowance,
    spentBefore: { usd: run.totalCostUsd, tokens: tokensOf(run.usage) },
  };
}

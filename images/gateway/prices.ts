import { calcPrice, type Usage as Counts } from '@pydantic/genai-prices';
import type { Cloud, CloudAccount } from '../../domain/agent/cloud';
import { cloudModelId, makersName, modelBehind } from '../../domain/agent/cloud-models';
import type { MeteredCall, ModelGrant } from '../../domain/network/gateway';

export type { Counts };

/** How the provider says that it served a call. */
export interface ServiceTerms {
  tier?: string;
  region?: string;
}

export interface MeterReading {
  counts: Counts;
  estimated: boolean;
  terms?: ServiceTerms;
  responseModel?: string;
  /** Each time that a model ran for the call, as to compact its context. `counts` has only some of them. */
  steps?: { counts: Counts; model?: string }[];
}

type Pricing = Pick<ModelGrant, 'prices' | 'apiRoot' | 'cloud'>;

const MILLION = 1e6;
const PREMIUM_TIERS = ['fast', 'priority'];
/** Anthropic's rate for fast mode, and OpenAI's usual one. It applies where the table has no rate for the tier. */
const PREMIUM_FACTOR = 2;
/** Anthropic's rate for keeping inference in the United States. */
const US_ONLY_FACTOR = 1.1;
/** The rate of Bedrock and Vertex AI outside their global endpoints, from Claude 4.5 on. */
const REGIONAL_FACTOR = 1.1;
const BEFORE_CLAUDE_4_5 = /^claude-(3|(opus|sonnet)-4(-1)?$)/;

/** The price table's names for the clouds, which a private endpoint's address would not show. */
const TABLE_PROVIDERS: Record<Cloud, string> = { bedrock: 'aws', vertex: 'google', azure: 'azure' };

/** The tiers that a call may ask for, since `costOf` does not price them too low. */
export const PRICED_TIERS = [
  'auto',
  'default',
  'standard',
  'standard_only',
  'flex',
  'scale',
  ...PREMIUM_TIERS,
];

export function meteredCall(reading: MeterReading, model: string, pricing: Pricing): MeteredCall {
  const { counts, estimated, terms, responseModel } = reading;
  const steps: NonNullable<MeterReading['steps']> = reading.steps
    ? [...reading.steps, { counts: { web_searches: counts.web_searches ?? 0 } }]
    : [{ counts }];
  const total = (name: string): number =>
    steps.reduce((sum, step) => sum + Math.max(Math.round(step.counts[name] ?? 0), 0), 0);
  const costs = steps.map(
    (step) =>
      costOf(step.counts, step.model ?? model, pricing, terms) ?? costOf(step.counts, model, pricing, terms),
  );
  return {
    model,
    usage: {
      calls: 1,
      inputTokens: total('input_tokens'),
      cachedTokens: total('cache_read_tokens'),
      outputTokens: total('output_tokens'),
    },
    costUsd: costs.reduce((sum, cost) => (sum === null || cost === null ? null : sum + cost)),
    estimated,
    responseModel,
    cacheWriteTokens: total('cache_write_tokens'),
  };
}

/** Null if the model has no price. */
export function costOf(
  counts: Counts,
  model: string,
  pricing: Pricing,
  { tier, region }: ServiceTerms = {},
): number | null {
  const standard = listedCost(counts, model, pricing);
  if (standard === null) return null;
  const ofTier = tier ? (listedCost(counts, model, pricing, tier) ?? standard) : standard;
  const isUnlistedPremium = ofTier === standard && PREMIUM_TIERS.includes(tier ?? '');
  const isUsOnly = region === 'us' && !pricing.cloud;
  return ofTier * (isUnlistedPremium ? PREMIUM_FACTOR : 1) * (isUsOnly ? US_ONLY_FACTOR : 1);
}

/** Uses the profile's price, else the price table's entry for that server, else its entry for the model's maker. */
function listedCost(
  counts: Counts,
  model: string,
  { prices, apiRoot, cloud }: Pricing,
  tier?: string,
): number | null {
  const { input_tokens: input = 0, output_tokens: output = 0 } = counts;
  const { cache_read_tokens: read = 0, cache_write_tokens: written = 0 } = counts;
  const behind = cloud ? publicId(cloud, model) : model;
  const names = cloud ? [model, modelBehind(cloud, model), makersName(behind)] : [model];
  const [price] = names.filter((name) => Object.hasOwn(prices, name)).map((name) => prices[name]);
  if (price) {
    const { cacheRead = price.input, cacheWrite = price.input } = price;
    const fresh = Math.max(input - read - written, 0);
    return (fresh * price.input + read * cacheRead + written * cacheWrite + output * price.output) / MILLION;
  }

  const options = tier ? { priceContext: { service_tier: tier } } : {};
  const server = cloud ? { providerId: TABLE_PROVIDERS[cloud.provider] } : { providerApiUrl: apiRoot };
  const listed = (usage: Counts): number | null => {
    const found =
      calcPrice(usage, behind, { ...options, ...server }) ??
      calcPrice(usage, cloud ? makersName(behind) : model, options);
    // Only the table's entries for Bedrock include that rate, and it lacks some of Bedrock's ids.
    const costsMore =
      cloud && found?.provider.id !== TABLE_PROVIDERS.bedrock && hasRegionalRate(cloud, behind);
    return found && found.total_price * (costsMore ? REGIONAL_FACTOR : 1);
  };
  try {
    return listed(counts);
  } catch {
    // Some compatible servers report parts that do not add up.
    return listed({ input_tokens: input, output_tokens: output });
  }
}

/** The id that a deployment's or an ARN's model would have had without one. */
function publicId(cloud: CloudAccount, id: string): string {
  const name = modelBehind(cloud, id);
  return name === id ? id : (cloudModelId({ ...cloud, models: {} }, name) ?? name);
}

function hasRegionalRate(cloud: CloudAccount, id: string): boolean {
  if (cloud.provider === 'azure' || BEFORE_CLAUDE_4_5.test(makersName(id))) return false;
  return cloud.provider === 'vertex' ? cloud.region !== 'global' : !id.startsWith('global.');
}

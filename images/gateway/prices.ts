import { calcPrice, type Usage as Counts } from '@pydantic/genai-prices';
import type { ModelGrant } from '../../domain/gateway';

export type { Counts };

const MILLION = 1e6;

/** By the profile's price, else the table's for that server, else for the model's maker. Null if there is none. */
export function costOf(
  counts: Counts,
  model: string,
  { prices, apiRoot }: Pick<ModelGrant, 'prices' | 'apiRoot'>,
): number | null {
  const { input_tokens: input = 0, output_tokens: output = 0 } = counts;
  const { cache_read_tokens: read = 0, cache_write_tokens: written = 0 } = counts;
  const price = Object.hasOwn(prices, model) ? prices[model] : undefined;
  if (price) {
    const { cacheRead = price.input, cacheWrite = price.input } = price;
    const fresh = Math.max(input - read - written, 0);
    return (fresh * price.input + read * cacheRead + written * cacheWrite + output * price.output) / MILLION;
  }

  const listed = (usage: Counts): number | null =>
    (calcPrice(usage, model, { providerApiUrl: apiRoot }) ?? calcPrice(usage, model))?.total_price ?? null;
  try {
    return listed(counts);
  } catch {
    // Some compatible servers report parts that do not add up.
    return listed({ input_tokens: input, output_tokens: output });
  }
}

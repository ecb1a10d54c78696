// The routes that a run's token opens. Others could spend money unmetered, or manage the key's account.
import type { MeteredProvider } from '../../domain/agent/provider';
import { MODEL_ROUTE } from '../layout';

/** The shape in which a reply reports its tokens. */
export type Dialect = 'anthropic' | 'chat' | 'responses' | 'google';

export interface ModelRoute {
  /** Below the API's root. */
  path: string;
  /** Absent where calls are free. */
  dialect?: Dialect;
  /** Where the path names it, or a cloud has an id of its own for it. */
  model?: string;
}

const ROUTES: Record<MeteredProvider, [RegExp, Dialect?][]> = {
  anthropic: [[/^\/v1(\/messages)$/, 'anthropic'], [/^\/v1(\/messages\/count_tokens)$/]],
  openai: [
    [/^\/v1(\/chat\/completions)$/, 'chat'],
    [/^\/v1(\/responses(?:\/compact)?)$/, 'responses'],
  ],
  google: [
    [/^\/v1beta(\/models\/(\w[\w.-]*):(?:generateContent|streamGenerateContent))$/, 'google'],
    [/^\/v1beta(\/models\/\w[\w.-]*:countTokens)$/],
  ],
};

export function findRoute(provider: MeteredProvider, pathname: string): ModelRoute | undefined {
  if (!pathname.startsWith(MODEL_ROUTE)) return undefined;
  for (const [pattern, dialect] of ROUTES[provider]) {
    const [, path, model] = pattern.exec(pathname.slice(MODEL_ROUTE.length)) ?? [];
    if (path) return { path, dialect, model };
  }
  return undefined;
}

// The services that answer agents' model calls.
import { z } from 'zod';

/** Each of the first three stands for an API, which any compatible server may speak. */
export const Provider = z.enum(['anthropic', 'openai', 'google', 'github']);
export type Provider = z.infer<typeof Provider>;

/** Calls to these go through the gateway. A Copilot subscription talks to GitHub by itself. */
export type MeteredProvider = Exclude<Provider, 'github'>;

/** Where a key is looked for when no profile names one. The first that is stored is used. */
export const DEFAULT_SECRETS: Record<Provider, [string, ...string[]]> = {
  anthropic: ['ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN'],
  openai: ['OPENAI_API_KEY'],
  google: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  github: ['COPILOT_GITHUB_TOKEN'],
};

export const COPILOT_HOSTS = ['api.github.com', '*.githubcopilot.com'];

const APIS: Record<MeteredProvider, { origin: string; version: string }> = {
  anthropic: { origin: 'https://api.anthropic.com', version: '/v1' },
  openai: { origin: 'https://api.openai.com', version: '/v1' },
  google: { origin: 'https://generativelanguage.googleapis.com', version: '/v1beta' },
};

/** The address that a route such as `/messages` is added to. People write base URLs with and without the version. */
export function apiRoot(provider: MeteredProvider, baseUrl: string | null): string {
  const { origin, version } = APIS[provider];
  const base = (baseUrl ?? origin).replace(/\/+$/, '');
  // Compatible servers put OpenAI's routes under all sorts of paths, so any path there is taken as it is.
  const complete = provider === 'openai' ? new URL(base).pathname !== '/' : base.endsWith(version);
  return complete ? base : base + version;
}

/** What `claude setup-token` prints. */
export function isClaudeSubscription(key: string): boolean {
  return key.startsWith('sk-ant-oat');
}

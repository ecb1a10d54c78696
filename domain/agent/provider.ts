// The services that answer agents' model calls.
import { z } from 'zod';

/** Each of the first three stands for an API, which any compatible server may speak. */
export const Provider = z.enum(['anthropic', 'openai', 'google', 'github', 'chatgpt']);
export type Provider = z.infer<typeof Provider>;

/** Subscriptions that an agent signs in to by itself, at these hosts. So their tokens enter the sandbox. */
export const SIGN_IN_HOSTS = {
  github: ['api.github.com', '*.githubcopilot.com'],
  chatgpt: ['auth.openai.com', 'chatgpt.com'],
};
type SignIn = keyof typeof SIGN_IN_HOSTS;

export function isSignIn(provider: Provider | null | undefined): provider is SignIn {
  return Object.hasOwn(SIGN_IN_HOSTS, provider ?? '');
}

/** Calls to these go through the gateway. */
export type MeteredProvider = Exclude<Provider, SignIn>;

/** Where a key is looked for when no profile names one. The first that is stored is used. */
export const DEFAULT_SECRETS: Record<Provider, [string, ...string[]]> = {
  anthropic: ['ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN'],
  openai: ['OPENAI_API_KEY'],
  google: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  github: ['COPILOT_GITHUB_TOKEN'],
  chatgpt: ['CODEX_ACCESS_TOKEN'],
};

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

const KEY_SHAPES: [RegExp, Provider][] = [
  [/^sk-ant-/, 'anthropic'],
  [/^sk-(proj|svcacct)-/, 'openai'],
  [/^AIza/, 'google'],
  [/^(github_pat|gh[opu])_/, 'github'],
];

/** A GitHub token does not count, since it has many other uses. */
export function looksLikeModelKey(value: string): boolean {
  return KEY_SHAPES.some(([shape, issuer]) => issuer !== 'github' && shape.test(value));
}

/** The key's issuer, if that is not `provider`. A key with a base URL passes: the user has said where it goes. */
export function otherIssuer(
  { value, baseUrl }: { value: string; baseUrl: string | null },
  provider: Provider,
): Provider | undefined {
  const [, issuer] = KEY_SHAPES.find(([shape]) => shape.test(value)) ?? [];
  return issuer === provider || (baseUrl && !isSignIn(provider)) ? undefined : issuer;
}

/** What `claude setup-token` prints. */
export function isClaudeSubscription(key: string): boolean {
  return key.startsWith('sk-ant-oat');
}

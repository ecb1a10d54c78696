import { readFileSync, statSync } from 'node:fs';
import { availableParallelism, homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { durationSeconds } from '../domain/common/duration';
import { invalid, validate } from '../domain/common/refusal';
import { MB } from '../domain/common/text';

/** The folder that holds package.json, seen from the sources or from any bundle in dist/. */
export const PACKAGE_ROOT = dirname(require.resolve('runtree/package.json'));

export const VERSION = (
  JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')) as { version: string }
).version;

/** Read apart from the other settings, since the images' names depend on it. */
export const OPENCLAUDE_VERSION = process.env.RUNTREE_OPENCLAUDE_VERSION ?? '';

export const MAX_SLOTS = 500;
const DAY_SECONDS = 86_400;

function seconds(least: number, error: string): z.ZodType<number, string> {
  return z.string().trim().transform(durationSeconds).pipe(z.number(error).min(least, error));
}

const Seconds = seconds(1, 'must be a duration with a unit, such as 90s or 7d');
/** What is removed cannot be brought back, and `6m` is minutes. */
const Days = seconds(DAY_SECONDS, 'must be at least a day. Six months is 180d');

const FileContent = z
  .string()
  .refine((path) => statSync(path, { throwIfNoEntry: false })?.isFile(), 'must name a file')
  .transform((path) => readFileSync(path));

const Environment = z.object({
  RUNTREE_HOME: z.string().default(join(homedir(), '.runtree')),
  RUNTREE_CACHE: z.string().optional(),
  XDG_CACHE_HOME: z.string().default(join(homedir(), '.cache')),
  RUNTREE_HOST: z.string().default('127.0.0.1'),
  RUNTREE_PORT: z.coerce.number('must be a port number').int().min(1).max(65_535).default(7420),
  RUNTREE_URL: z.url({ protocol: /^https?$/, error: 'must be an http(s) URL' }).optional(),
  RUNTREE_PUBLIC_URL: z.url({ protocol: /^https?$/, error: 'must be an http(s) URL' }).optional(),
  RUNTREE_TRUSTED_PROXIES: z
    .string()
    .transform((list) => list.trim().split(/[\s,]+/))
    .refine(
      (list) =>
        list.every((text) => ipaddr.isValid(text) || (ipaddr.isValidCIDR(text) && !text.endsWith('/0'))),
      "must be the proxies' IP addresses or ranges, such as 127.0.0.1,10.0.0.0/24",
    )
    .default([]),
  RUNTREE_TOKEN: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, 'must be ASCII without spaces')
    .optional(),
  RUNTREE_SECRETS_KEY: z
    .string()
    .regex(/^[0-9a-f]{64}$/i, 'must be 64 hex digits, as from `openssl rand -hex 32`')
    .optional(),
  RUNTREE_FORGET_SECRETS_KEY: z.stringbool('must be true or false').default(false),
  RUNTREE_ENGINE: z
    .string()
    .regex(/^[\w.-]{1,60}$/, 'must be letters, digits, dots and dashes')
    .default('local'),
  RUNTREE_SLOTS: z.coerce.number('must be a number').int().min(0).max(MAX_SLOTS).optional(),
  RUNTREE_WARM_SANDBOXES: z.coerce.number('must be a number').int().min(0).max(MAX_SLOTS).default(4),
  RUNTREE_SETUP_CACHE_MB: z.coerce.number('must be a number').int().min(0).default(10_240),
  RUNTREE_ENGINE_LOST_AFTER: Seconds.default(600),
  RUNTREE_KEEP_LOGS: Days.optional(),
  RUNTREE_KEEP_WORK: Days.optional(),
  RUNTREE_KEEP_MIRRORS: Seconds.default(30 * DAY_SECONDS),
  RUNTREE_KEEP_IMAGES: Days.default(30 * DAY_SECONDS),
  RUNTREE_KEEP_VOLUMES: Seconds.default(7 * DAY_SECONDS),
  RUNTREE_BACKUP_PASSPHRASE: z.string().optional(),
  RUNTREE_METRICS_TOKEN: z.string().trim().optional(),
  RUNTREE_BASE_IMAGE: z.string().optional(),
  RUNTREE_PULL_IMAGES: z.stringbool('must be true or false').default(true),
  RUNTREE_OPENCLAUDE_VERSION: z
    .string()
    .regex(/^\d+\.\d+\.\d+(-[\w.-]+)?$/, 'must be an exact version, such as 0.29.1')
    .optional(),
  RUNTREE_DNS_SERVERS: z
    .string()
    .transform((list) => list.trim().split(/[\s,]+/))
    .optional(),
  RUNTREE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error']).default('info'),
  DATABASE_URL: z.url({ protocol: /^postgres(ql)?$/, error: 'must be a postgresql://… URL' }).optional(),
  TEMPORAL_ADDRESS: z.string().optional(),
  TEMPORAL_NAMESPACE: z.string().default('default'),
  TEMPORAL_API_KEY: z.string().trim().optional(),
  TEMPORAL_TLS: z.stringbool('must be true or false').optional(),
  TEMPORAL_TLS_SERVER_NAME: z.string().optional(),
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: FileContent.optional(),
  TEMPORAL_TLS_CLIENT_CERT_PATH: FileContent.optional(),
  TEMPORAL_TLS_CLIENT_KEY_PATH: FileContent.optional(),
  TEMPORAL_WEB_URL: z.url({ protocol: /^https?$/, error: 'must be an http(s) URL' }).optional(),
  DOCKER_HOST: z.string().optional(),
});

export interface TemporalAccess {
  apiKey?: string;
  tls:
    | false
    | {
        serverNameOverride?: string;
        serverRootCACertificate?: Buffer;
        clientCertPair?: { crt: Buffer; key: Buffer };
      };
}

export interface Settings {
  home: string;
  /** Downloaded tools, shared by this user's installs. */
  cache: string;
  host: string;
  port: number;
  url?: string;
  /** Where people and forges reach this install, without a last slash. */
  publicUrl: string;
  /** The addresses and ranges whose X-Forwarded-For is believed. */
  trustedProxies: string[];
  token?: string;
  secretsKey?: string;
  forgetsSecretsKey: boolean;
  engine: string;
  slots: number;
  /** The most that wait for a run. */
  warmSandboxes: number;
  setupCacheBytes: number;
  engineLostSeconds: number;
  /** In seconds. What has none is kept for good. */
  keep: { logs?: number; work?: number; mirrors: number; images: number; volumes: number };
  backupPassphrase?: string;
  metricsToken?: string;
  baseImage?: string;
  pullsImages: boolean;
  /** Asked for the keys and policies of mail's senders, in place of the system's. */
  dnsServers?: string[];
  logLevel: string;
  databaseUrl?: string;
  temporalAddress?: string;
  temporalNamespace: string;
  temporalAccess: TemporalAccess;
  temporalWebUrl?: string;
  dockerHost?: string;
}

export function readSettings(environment: NodeJS.ProcessEnv = process.env): Settings {
  const given = Object.fromEntries(Object.entries(environment).filter(([, value]) => value));
  const env = validate(Environment, given);
  return {
    home: resolve(env.RUNTREE_HOME),
    cache: resolve(env.RUNTREE_CACHE ?? join(env.XDG_CACHE_HOME, 'runtree')),
    host: env.RUNTREE_HOST,
    port: env.RUNTREE_PORT,
    url: env.RUNTREE_URL,
    publicUrl: env.RUNTREE_PUBLIC_URL?.replace(/\/+$/, '') ?? localUrl(env.RUNTREE_HOST, env.RUNTREE_PORT),
    trustedProxies: env.RUNTREE_TRUSTED_PROXIES,
    token: env.RUNTREE_TOKEN,
    secretsKey: env.RUNTREE_SECRETS_KEY,
    forgetsSecretsKey: env.RUNTREE_FORGET_SECRETS_KEY,
    engine: env.RUNTREE_ENGINE,
    // Agents mostly wait for their model, so even a small machine can hold several.
    slots: env.RUNTREE_SLOTS ?? Math.min(Math.max(availableParallelism(), 4), 16),
    warmSandboxes: env.RUNTREE_WARM_SANDBOXES,
    setupCacheBytes: env.RUNTREE_SETUP_CACHE_MB * MB,
    engineLostSeconds: env.RUNTREE_ENGINE_LOST_AFTER,
    keep: {
      logs: env.RUNTREE_KEEP_LOGS,
      work: env.RUNTREE_KEEP_WORK,
      mirrors: env.RUNTREE_KEEP_MIRRORS,
      images: env.RUNTREE_KEEP_IMAGES,
      volumes: env.RUNTREE_KEEP_VOLUMES,
    },
    backupPassphrase: env.RUNTREE_BACKUP_PASSPHRASE,
    metricsToken: env.RUNTREE_METRICS_TOKEN,
    baseImage: env.RUNTREE_BASE_IMAGE,
    pullsImages: env.RUNTREE_PULL_IMAGES,
    dnsServers: env.RUNTREE_DNS_SERVERS,
    logLevel: env.RUNTREE_LOG_LEVEL,
    databaseUrl: env.DATABASE_URL,
    temporalAddress: env.TEMPORAL_ADDRESS,
    temporalNamespace: env.TEMPORAL_NAMESPACE,
    temporalAccess: temporalAccess(env),
    temporalWebUrl: env.TEMPORAL_WEB_URL,
    dockerHost: env.DOCKER_HOST,
  };
}

/** A key or a certificate turns TLS on, unless TEMPORAL_TLS says otherwise. */
function temporalAccess(env: z.infer<typeof Environment>): TemporalAccess {
  const {
    TEMPORAL_API_KEY: apiKey,
    TEMPORAL_TLS_CLIENT_CERT_PATH: crt,
    TEMPORAL_TLS_CLIENT_KEY_PATH: key,
  } = env;
  if (!crt !== !key) {
    throw invalid('TEMPORAL_TLS_CLIENT_KEY_PATH', 'and TEMPORAL_TLS_CLIENT_CERT_PATH go together');
  }
  const tls = {
    serverNameOverride: env.TEMPORAL_TLS_SERVER_NAME,
    serverRootCACertificate: env.TEMPORAL_TLS_SERVER_CA_CERT_PATH,
    clientCertPair: crt && key && { crt, key },
  };
  return { apiKey, tls: (env.TEMPORAL_TLS ?? [apiKey, ...Object.values(tls)].some(Boolean)) && tls };
}

/** Where this machine reaches an API that listens on `host`. */
export function localUrl(host: string, port: number): string {
  return `http://${host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host.replace(/.*:.*/, '[$&]')}:${port}`;
}

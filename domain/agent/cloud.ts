// A company's own cloud account, which serves an agent's models in place of their maker.
import { z } from 'zod';
import { BaseUrl } from '../common/shapes';
import { ModelName } from './model-name';

export const Cloud = z.enum(['bedrock', 'vertex', 'azure']);
export type Cloud = z.infer<typeof Cloud>;

interface CloudTraits {
  label: string;
  agent: 'claude' | 'codex';
  /** Whose models it serves. */
  provider: 'anthropic' | 'openai';
  /** Where the agent looks for the credential, if its profile names none. */
  secret: string;
}

export const CLOUDS: Record<Cloud, CloudTraits> = {
  bedrock: { label: 'Amazon Bedrock', agent: 'claude', provider: 'anthropic', secret: 'AMAZON_BEDROCK' },
  vertex: { label: 'Google Vertex AI', agent: 'claude', provider: 'anthropic', secret: 'GOOGLE_VERTEX' },
  azure: { label: 'Azure OpenAI', agent: 'codex', provider: 'openai', secret: 'AZURE_OPENAI' },
};

export function cloudLookingIn(secret: string): Cloud | undefined {
  return Cloud.options.find((cloud) => CLOUDS[cloud].secret === secret);
}

const MAX_MODELS = 50;

const models = z
  .record(ModelName, ModelName)
  .refine((ids) => Object.keys(ids).length <= MAX_MODELS, `must be at most ${MAX_MODELS}`)
  .optional()
  .describe("What the account calls a model, by its maker's name: a deployment, an id or an ARN");

// A region becomes part of a host's name, and a project part of a path.
const Bedrock = z.strictObject({
  provider: z.literal('bedrock'),
  region: z.string().regex(/^[a-z]{2}(-[a-z]{1,20}){1,2}-\d$/, 'must be a region of AWS, like us-east-1'),
  models,
});

const Vertex = z.strictObject({
  provider: z.literal('vertex'),
  region: z
    .string()
    .regex(
      /^(global|us|eu|[a-z]{2,20}-[a-z]{2,20}\d\d?)$/,
      'must be global, us, eu or a region like us-east5',
    ),
  project: z.string().regex(/^([a-z0-9.-]{1,60}:)?[a-z0-9][a-z0-9-]{4,29}$/, "must be a project's id"),
  serviceAccount: z.string().describe('Whose key it is'),
  tokenUrl: BaseUrl.optional().describe("A private endpoint for access tokens, in place of Google's own"),
  models,
});

const Azure = z.strictObject({ provider: z.literal('azure'), models });

const NEEDS_PROVIDER = 'needs a provider: bedrock, vertex or azure';

/** What is known of a cloud credential besides its value. None of it is secret. */
export const CloudAccount = z
  .discriminatedUnion('provider', [Bedrock, Vertex, Azure], NEEDS_PROVIDER)
  .meta({ id: 'CloudAccount' });
export type CloudAccount = z.infer<typeof CloudAccount>;

export const CloudInput = z
  .discriminatedUnion(
    'provider',
    [
      Bedrock.partial({ region: true }),
      Vertex.omit({ serviceAccount: true })
        .partial({ region: true, project: true })
        .extend({ tokenUrl: Vertex.shape.tokenUrl.nullable() }),
      Azure,
    ],
    NEEDS_PROVIDER,
  )
  .meta({ id: 'CloudInput', description: 'Makes the secret a cloud credential. What is left out stays' });
export type CloudInput = z.infer<typeof CloudInput>;

/** The address that the cloud's routes are added to. */
export function cloudApiRoot(account: CloudAccount, baseUrl: string | null): string {
  const { origin, pathname } = new URL(baseUrl ?? publicEndpoint(account));
  const path = pathname.replace(/\/+$/, '');
  if (account.provider === 'bedrock') return origin + path;
  if (account.provider === 'vertex') return `${origin}${path.replace(/\/v1$/, '')}/v1`;
  // Azure's portal shows addresses that go on to a deployment or a route.
  return `${origin}${path.replace(/\/openai(\/.*)?$/, '')}/openai/v1`;
}

function publicEndpoint(account: CloudAccount): string {
  if (account.provider === 'azure') throw new Error('A credential for Azure is stored with its endpoint');
  const { region } = account;
  if (account.provider === 'bedrock') return `https://bedrock-runtime.${region}.amazonaws.com`;
  if (region === 'global') return 'https://aiplatform.googleapis.com';
  return region.includes('-')
    ? `https://${region}-aiplatform.googleapis.com`
    : `https://aiplatform.${region}.rep.googleapis.com`;
}

export function describeAccount(account: CloudAccount): string {
  const { label } = CLOUDS[account.provider];
  if (account.provider === 'azure') return label;
  return `${label} in ${account.region}${account.provider === 'vertex' ? `, project ${account.project}` : ''}`;
}

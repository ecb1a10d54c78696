// The calls that a cloud credential is used for. Each path is made afresh from the stored account, so that none
// leads to another API, project or region.
import { unescape } from 'node:querystring';
import type { Cloud, CloudAccount } from '../../../domain/agent/cloud';
import { cloudModelId } from '../../../domain/agent/cloud-models';
import { isRecord } from '../../../domain/common/json';
import type { ModelGrant } from '../../../domain/network/gateway';
import { MODEL_ROUTE } from '../../layout';
import type { ModelRoute } from '../model-routes';

type Json = Record<string, unknown>;

/** As the agents' CLIs send them. Each has the model, where the path names it, and then the action. */
const PATHS: Record<Cloud, RegExp> = {
  bedrock: /^\/model\/([^/]+)\/(invoke|invoke-with-response-stream|count-tokens)$/,
  vertex:
    /^\/v1\/projects\/[^/]+\/locations\/[^/]+\/publishers\/anthropic\/models\/([^/]+):(rawPredict|streamRawPredict)$/,
  azure: /^\/v1()\/(responses|responses\/compact)$/,
};

/** Others can choose a dearer tier, a guardrail, a content filter or the project that pays. */
export const CLOUD_HEADERS =
  /^(accept|content-type|user-agent|anthropic-(beta|version)|originator|(session|thread)[-_]id|x-(codex|openai)-.*)$/;

export function isCloudRoute({ provider }: CloudAccount, pathname: string): boolean {
  return partsOf(provider, pathname) !== undefined;
}

/** Puts the call's JSON in the cloud's terms too. Undefined if it names no model that the account may be asked for. */
export function cloudRoute(
  account: CloudAccount,
  { runsModel }: ModelGrant,
  pathname: string,
  call: Json,
): ModelRoute | undefined {
  const [inPath, action = ''] = partsOf(account.provider, pathname) ?? [];
  const isInBody = !inPath || inPath === 'count-tokens';
  const asked = isInBody ? call.model : inPath;
  const model = typeof asked === 'string' ? cloudModelId(account, asked, runsModel) : undefined;
  if (!model) return undefined;
  call.model = isInBody ? model : undefined;

  switch (account.provider) {
    case 'azure':
      describeTools([call, call.input].flat());
      return { path: `/${action}`, dialect: 'responses', model };
    case 'vertex': {
      const models = `/projects/${account.project}/locations/${account.region}/publishers/anthropic/models`;
      if (isInBody) return { path: `${models}/count-tokens:rawPredict` };
      const id = encodeURIComponent(model).replace('%40', '@');
      return { path: `${models}/${id}:${action}`, dialect: 'anthropic', model };
    }
    case 'bedrock': {
      if (action !== 'count-tokens') {
        return { path: `/model/${encodeURIComponent(model)}/${action}`, dialect: 'anthropic', model };
      }
      // The other kind of input can name files in S3. And only a foundation model counts, not its profile.
      call.input = { invokeModel: isRecord(call.input) ? call.input.invokeModel : undefined };
      return {
        path: `/model/${encodeURIComponent(model.replace(/^[a-z-]+\.(?=anthropic\.)/, ''))}/${action}`,
      };
    }
  }
}

/** Codex leaves a namespace's description empty, which OpenAI takes and Azure refuses. */
function describeTools(holders: unknown[]): void {
  for (const { tools } of holders.filter(isRecord)) {
    if (!Array.isArray(tools)) continue;
    for (const tool of tools.filter(isRecord)) if (tool.description === '') tool.description = tool.name;
    describeTools(tools);
  }
}

function partsOf(cloud: Cloud, pathname: string): string[] | undefined {
  if (!pathname.startsWith(MODEL_ROUTE)) return undefined;
  return PATHS[cloud]
    .exec(pathname.slice(MODEL_ROUTE.length))
    ?.slice(1)
    .map((part) => unescape(part));
}

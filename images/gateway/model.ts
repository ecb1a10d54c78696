// Takes a model call from an agent.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { whyNoModel } from '../../domain/agent/cloud-models';
import type { ModelGrant } from '../../domain/network/gateway';
import { isRecord, parseJson } from '../../domain/common/json';
import { formatBytes, MB, shorten } from '../../domain/common/text';
import { cloudRoute, isCloudRoute } from './clouds/routes';
import { stateOf } from './run-state';
import type { GrantedRun } from './grants';
import { MAX_MODEL_NAME } from './meter';
import { ModelCall } from './model-call';
import { findRoute } from './model-routes';
import { refuse } from './refuse';
import { screenCall } from './screening';
import { upTo } from './up-to';
import { type Call, forwardable, send, withoutKey } from './upstream';

const MAX_CALL_BYTES = 32 * MB;
/** For each run. It bounds both the gateway's memory and how far a budget is overshot. */
const MAX_CALLS_IN_FLIGHT = 10;
const TURN_POLL_MS = 50;
const NO_CALL = 'A call must be JSON that names a model.';

export async function serveModelCall(
  { runId, grant: { model: grant, network = {} } }: GrantedRun,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  if (!grant || request.method !== 'POST' || !offers(grant, url)) {
    return refuse(response, 404, 'The gateway does not offer this route to this run.');
  }

  const hangUp = new AbortController();
  const { signal } = hangUp;
  response.once('close', () => response.writableFinished || hangUp.abort());

  const state = stateOf(runId);
  state.modelCalled = true;
  while (state.callsInFlight >= MAX_CALLS_IN_FLIGHT) await delay(TURN_POLL_MS, undefined, { signal });
  state.callsInFlight++;
  try {
    const body = await buffer(upTo(MAX_CALL_BYTES, request)).catch(() => undefined);
    if (!body) return refuse(response, 413, `A call may be at most ${formatBytes(MAX_CALL_BYTES)}.`);
    const json = parseJson(body.toString());
    if (!isRecord(json)) return refuse(response, 400, NO_CALL);
    const { notices, refusal } = screenCall(json);
    for (const text of notices) state.note({ kind: 'refused', text });
    if (refusal) return refuse(response, 400, refusal);

    const { cloud } = grant;
    const route = cloud
      ? cloudRoute(cloud, grant, url.pathname, json)
      : findRoute(grant.provider, url.pathname);
    if (!route) return refuse(response, 400, cloud ? whyNoModel(grant.secret) : NO_CALL);
    const { dialect } = route;
    // Serialised again, since the gateway and the provider could read a JSON key that is given twice differently.
    const screened = JSON.stringify(dialect === 'chat' && json.stream ? askingForUsage(json) : json);
    const call = {
      path: route.path + (cloud ? '' : url.search),
      headers: request.headers,
      body: Buffer.from(screened),
      network,
    };
    if (!dialect) return await relayFreeCall(grant, call, response, signal);

    const model = route.model ?? json.model;
    if (typeof model !== 'string') return refuse(response, 400, NO_CALL);
    const metered = { ...call, dialect, model: shorten(model, MAX_MODEL_NAME) };
    await new ModelCall(state, grant, metered, response, signal).serve();
  } finally {
    state.callsInFlight--;
  }
}

function offers({ cloud, provider }: ModelGrant, { pathname }: URL): boolean {
  return cloud ? isCloudRoute(cloud, pathname) : findRoute(provider, pathname) !== undefined;
}

/** A streamed chat completion has no counts unless they are asked for. */
function askingForUsage(call: Record<string, unknown>): object {
  const options = isRecord(call.stream_options) ? call.stream_options : {};
  return { ...call, stream_options: { ...options, include_usage: true } };
}

async function relayFreeCall(
  grant: ModelGrant,
  call: Call,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const reply = await send(grant, call, signal);
  const body = withoutKey(await text(reply), grant);
  response.writeHead(reply.statusCode ?? 502, forwardable(reply.headers, grant)).end(body);
}

// The sandboxes' only way out. It needs nothing but its own volume, so it works while the rest is down.
import { rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { CLAIM_ROUTE, GATEWAY_SOCKET, MODEL_ROUTE } from '../layout';
import { claim, findGrant, forgetEndedRuns } from './grants';
import { forwardModelCall, refuse } from './model';

const TIDY_EVERY_MS = 60_000;

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { url = '', headers } = request;
  const token = String(headers['x-api-key'] ?? headers.authorization?.replace(/^Bearer /, ''));
  const granted = findGrant(token);
  if (!granted) return refuse(response, 401, 'This token does not belong to a run in progress.');

  if (url === CLAIM_ROUTE) {
    response.writeHead(claim(granted.runId, String(headers['x-claimant'])) ? 204 : 409).end();
    return;
  }

  const { model } = granted.grant;
  const [path] = url.split('?');
  if (!model?.paths.some((allowed) => MODEL_ROUTE + allowed === path)) {
    return refuse(response, 404, 'The gateway does not offer this route to this run.');
  }
  await forwardModelCall(model, url.slice(MODEL_ROUTE.length), request, response);
}

const server = createServer((request, response) => {
  serve(request, response).catch((error: unknown) => {
    if (response.headersSent) response.destroy();
    else refuse(response, 502, `The gateway could not reach the model: ${String(error)}`);
  });
});
// Closing an idle connection can cross with the agent's next call.
server.keepAliveTimeout = 0;

rmSync(GATEWAY_SOCKET, { force: true });
server.listen(GATEWAY_SOCKET);
forgetEndedRuns();
setInterval(forgetEndedRuns, TIDY_EVERY_MS);

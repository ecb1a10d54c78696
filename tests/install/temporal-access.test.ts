import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { Stack, sharedStack } from '../support/stack';
import { startWorkflow } from '../support/workflow';

const [KEY, CERTIFICATE] = ['tls.key', 'tls.crt'].map((name) => join(process.env.TEST_FOLDER, name));
const UNAUTHENTICATED = 16;
const PERMISSION_DENIED = 7;

/** In front of a real server, as Temporal Cloud is: TLS, an API key or a certificate, and no operator service. */
async function cloudFront(address, { apiKey = undefined }) {
  const tls = { key: readFileSync(KEY), cert: readFileSync(CERTIFICATE) };
  const server = createSecureServer({
    ...tls,
    ca: tls.cert,
    requestCert: !apiKey,
    rejectUnauthorized: !apiKey,
  });
  const upstream = connect(`http://${address}`).on('error', () => {});
  server.on('stream', (stream, headers) => {
    const refuse = (status) =>
      stream.respond({ 'content-type': 'application/grpc', 'grpc-status': status }, { endStream: true });
    stream.on('error', () => {});
    if (apiKey && (headers.authorization !== `Bearer ${apiKey}` || !headers['temporal-namespace'])) {
      return refuse(UNAUTHENTICATED);
    }
    if (headers[':path'].includes('OperatorService')) return refuse(PERMISSION_DENIED);

    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.destroy());
    let trailers = {};
    call.on('trailers', (received) => (trailers = received));
    call.on('response', (reply) => {
      if (stream.destroyed) return;
      stream.respond(reply, 'grpc-status' in reply ? { endStream: true } : { waitForTrailers: true });
      if (!('grpc-status' in reply)) call.pipe(stream);
    });
    stream.on('wantTrailers', () => stream.sendTrailers(trailers)).on('close', () => call.close());
    stream.pipe(call);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    settings: {
      TEMPORAL_ADDRESS: `127.0.0.1:${server.address().port}`,
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: CERTIFICATE,
      TEMPORAL_TLS_SERVER_NAME: 'localhost',
    },
    [Symbol.dispose]: () => (server.close(), upstream.destroy()),
  };
}

test.each([
  ['an API key', { TEMPORAL_API_KEY: 'made-up-key' }],
  ['a certificate', { TEMPORAL_TLS_CLIENT_CERT_PATH: CERTIFICATE, TEMPORAL_TLS_CLIENT_KEY_PATH: KEY }],
])('Temporal is reached over TLS with %s, and not without', async (_, credential) => {
  using cloud = await cloudFront((await sharedStack()).record.temporalAddress, {
    apiKey: credential.TEMPORAL_API_KEY,
  });
  await using stranger = new Stack(undefined, cloud.settings);
  await expect(stranger.up()).rejects.toThrow('API key or certificates');

  await using stack = await new Stack(undefined, { ...cloud.settings, ...credential }).up();

  expect(await (await startWorkflow(stack.admin, '\n  done: { kind: end }')).path()).toEqual([
    'done:succeeded',
  ]);
});

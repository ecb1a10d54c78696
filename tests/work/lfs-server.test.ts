import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { LfsServer, mayTransferWith } from '../../integrations/git/lfs-server';
import { webServer } from '../support/web-server';

const FILE = { oid: 'a'.repeat(64), size: 4 };

/** Downloads one file from a server that sends its client on to `location` for it. */
async function downloadBy(location) {
  const server = createServer(({ url }, response) => {
    const objects = [{ ...FILE, actions: { download: { href: `${href}/file` } } }];
    if (url === '/file') response.writeHead(302, { location }).end();
    else response.end(url === '/objects/batch' ? JSON.stringify({ objects }) : `from ${url}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const href = `http://127.0.0.1:${server.address().port}`;
  let content;
  await new LfsServer(async () => ({ href }), new AbortController().signal)
    .download([FILE], async (_, chunks) => void (content = await text(chunks)))
    .finally(() => server.close().closeAllConnections());
  return content;
}

test.each([
  ['https://files.example/a', true],
  ['http://git.example:3000/a', true],
  ['http://git.example:2375/a', false],
  ['http://other.example/a', false],
])('a server on http://git.example:3000 may keep a file at %s: %s', (url, isAllowed) => {
  expect(mayTransferWith(new URL(url), new URL('http://git.example:3000/shop.git/info/lfs'))).toBe(isAllowed);
});

test('a redirect is held to the same rule', async () => {
  await using other = await webServer('http');

  expect(await downloadBy('/moved')).toBe('from /moved');
  await expect(downloadBy(other.url)).rejects.toThrow(
    `names ${other.url} for a file, which is not encrypted`,
  );
  expect(other.connections).toBe(0);
});

test('a redirect that never ends is a failure', async () => {
  await expect(downloadBy('/file')).rejects.toThrow('answered 302');
});

import { once } from 'node:events';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git } from '../../integrations/git/command';
import { pushTo } from '../../integrations/git/remote';
import { scratchBeside } from '../../integrations/scratch';

test.each([
  [413, 'publish_failed'],
  [400, 'publish_failed'],
  [403, 'repo_auth'],
  [429, 'repo_unreachable'],
  [503, 'repo_unreachable'],
])('a push whose upload gets the status %i fails as %s', async (status, code) => {
  await using folder = await scratchBeside(join(tmpdir(), 'refused-push'));
  const repo = join(folder.path, 'repo');
  await git(['init', '--bare', repo]);
  const author = ['-c', 'user.name=Ada', '-c', 'user.email=ada@example.com'];
  const tree = await git(['mktree'], { repo });
  const commit = await git([...author, 'commit-tree', tree, '-m', 'First'], { repo });
  const refs = await git(['receive-pack', '--advertise-refs', repo]);

  const server = createServer((request, response) => {
    request.resume().on('end', () => {
      if (request.method === 'POST') return response.writeHead(status).end();
      response.setHeader('content-type', 'application/x-git-receive-pack-advertisement');
      response.end(`001f# service=git-receive-pack\n0000${refs}`);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const remote = { url: `http://127.0.0.1:${server.address().port}/shop.git`, home: folder.path };

  const pushing = pushTo(
    repo,
    remote,
    { commit, branch: 'main', expected: null },
    new AbortController().signal,
  );
  await expect(pushing.finally(() => server.close())).rejects.toMatchObject({ failure: { code } });
});

import { once } from 'node:events';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git } from '../../integrations/git/command';
import { pushTo } from '../../integrations/git/remote';
import { scratchBeside } from '../../integrations/scratch';

/** Pushes to a server that answers the upload with `answer`. */
async function push(answer, credential?) {
  await using folder = await scratchBeside(join(tmpdir(), 'refused-push'));
  const repo = join(folder.path, 'repo');
  await git(['init', '--bare', repo]);
  const author = ['-c', 'user.name=Ada', '-c', 'user.email=ada@example.com'];
  const tree = await git(['mktree'], { repo });
  const commit = await git([...author, 'commit-tree', tree, '-m', 'First'], { repo });
  const refs = await git(['receive-pack', '--advertise-refs', repo]);

  const server = createServer((request, response) => {
    request.resume().on('end', () => {
      if (request.method === 'POST') return answer(response);
      response.setHeader('content-type', 'application/x-git-receive-pack-advertisement');
      response.end(`001f# service=git-receive-pack\n0000${refs}`);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const remote = { url: `http://127.0.0.1:${server.address().port}/shop.git`, home: folder.path, credential };

  const pushing = pushTo(
    repo,
    remote,
    { commit, branch: 'main', expected: null },
    new AbortController().signal,
  );
  return await pushing.finally(() => server.close());
}

test.each([
  [413, 'publish_failed'],
  [400, 'publish_failed'],
  [403, 'repo_auth'],
  [429, 'repo_unreachable'],
  [503, 'repo_unreachable'],
])('a push whose upload gets the status %i fails as %s', async (status, code) => {
  await expect(push((response) => response.writeHead(status).end())).rejects.toMatchObject({
    failure: { code },
  });
});

test("a change to GitHub's workflows is tried with a new token of the app, and then says what the app lacks", async () => {
  const packet = (text) => (text.length + 4).toString(16).padStart(4, '0') + text;
  const reason =
    'refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` without `workflows` permission';
  const report = `${packet('unpack ok\n')}${packet(`ng refs/heads/main ${reason}\n`)}0000`;
  const tokenFor = jest.fn(async () => 'made-up');

  const pushing = push((response) => response.end(`${packet(`\x01${report}`)}0000`), {
    kind: 'github_app',
    app: 'shop',
    tokenFor,
  });

  await expect(pushing).rejects.toThrow(
    /changes .github\/workflows\/ci.yml and the GitHub App shop has no permission for workflows. Add .* The work is kept/,
  );
  expect(tokenFor.mock.calls.map(([, refused]) => refused)).toEqual([undefined, 'made-up']);
});

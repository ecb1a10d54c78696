import { execFileSync, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { httpGitServer, sshGitServer, sshKey } from '../support/git-server';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const tokenCredential = { kind: 'token', secret: 'GIT_TOKEN' };
const store = (name, value) => api.post('/secrets', { name, value });

/** The arguments and environments of the stack's git processes, as `ps e` would show them. */
function gitProcesses() {
  const describe = (pid) => {
    const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    return /git.*127\.0\.0\.1/s.test(command) ? command + readFileSync(`/proc/${pid}/environ`, 'utf8') : '';
  };
  if (process.platform !== 'linux') return execFileSync('ps', ['axeww']).toString();
  return readdirSync('/proc')
    .map((pid) => {
      try {
        return describe(pid);
      } catch {
        return '';
      }
    })
    .join('');
}

/** The folder also holds what the stack does for other suites. */
function scratchFilesWith(text) {
  return spawnSync('grep', ['-rlsF', text, `${stack.home}/tmp`], { encoding: 'utf8' }).stdout;
}

test.each(['https', 'http'])(
  'a private repository is cloned over %s, and its token shows nowhere',
  async (scheme) => {
    const token = `made-up "$(token)' ${randomUUID()}`;
    let [processes, files] = ['', ''];
    await using server = await httpGitServer(scheme, {
      token,
      onRequest() {
        processes += gitProcesses();
        files += scratchFilesWith(token);
      },
    });
    const repo = makeRepo({ 'a.txt': 'private\n' });
    await store('GIT_TOKEN', token);
    const project = await api.project(server.urlOf(repo), { credential: tokenCredential });

    const run = await api.start('cat a.txt; git remote; grep -rl made-u[p] /work/job/job.json .git/config', {
      project,
    });

    expect(await run.output()).toEqual(['private', 'origin']);
    expect(processes).toContain('git-remote-http');
    const places = [processes, stack.logs, await stack.dump()].join();
    expect([token, btoa(`x-access-token:${token}`)].filter((spelling) => places.includes(spelling))).toEqual(
      [],
    );
    expect([files, scratchFilesWith(token)]).toEqual([expect.stringContaining('/token'), '']);
  },
);

test('a wrong URL, token or branch is reported when the project is saved', async () => {
  await using server = await httpGitServer('https', { token: 'right-token' });
  const url = server.urlOf(makeRepo());
  const save = (repoUrl, settings = {}) => api.project(repoUrl, { credential: tokenCredential, ...settings });

  await expect(api.project(url)).rejects.toThrow(/400 credential: .* is private or does not exist/);
  await expect(save(url)).rejects.toThrow(/400 credential.secret: .*no secret GIT_TOKEN/);
  await store('GIT_TOKEN', 'wrong-token');
  await expect(save(url)).rejects.toThrow(/400 credential: .* refused the secret GIT_TOKEN/);
  await store('GIT_TOKEN', 'right-token');
  await expect(save(`${url}-typo`)).rejects.toThrow(/400 repoUrl: Could not read .* not found/);
  await expect(save(url, { baseBranch: 'trunk' })).rejects.toThrow(
    /400 baseBranch: .* its branches include main/,
  );
  expect((await api.get('/projects')).items).toEqual([]);

  const project = await save(url);
  await expect(api.patch(`/projects/${project.id}`, { name: 'new', credential: null })).rejects.toThrow(
    '400 credential',
  );
  expect(await api.get(`/projects/${project.id}`)).toEqual(project);

  await store('GIT_TOKEN', 'expired-token');
  expect((await (await api.start('true', { project })).finished()).failure.code).toBe('repo_auth');
});

test('a private repository is cloned over SSH, with a key as Windows saves it', async () => {
  const key = sshKey();
  await using server = await sshGitServer(key);
  await store('DEPLOY_KEY', key.private.trim().replaceAll('\n', '\r\n'));
  const credential = { kind: 'ssh', secret: 'DEPLOY_KEY', knownHosts: server.knownHosts() };
  const project = await api.project(server.urlOf(makeRepo({ 'a.txt': 'over ssh\n' })), { credential });

  expect(await (await api.start('cat a.txt', { project })).output()).toEqual(['over ssh']);
  expect(stack.logs + (await stack.dump())).not.toContain(key.private.split('\n')[2]);
});

test('a wrong SSH key or host key is reported when the project is saved', async () => {
  const key = sshKey();
  await using server = await sshGitServer(key);
  const url = server.urlOf(makeRepo());
  const save = async (value, knownHosts = server.knownHosts()) => {
    await store('DEPLOY_KEY', value);
    return api.project(url, { credential: { kind: 'ssh', secret: 'DEPLOY_KEY', knownHosts } });
  };

  await expect(api.project(url)).rejects.toThrow(/400 credential: .* needs an SSH key/);
  await expect(save(sshKey().private)).rejects.toThrow(/400 credential: .* refused the secret DEPLOY_KEY/);
  await expect(save(key.public)).rejects.toThrow(/400 credential: .* refused the secret DEPLOY_KEY/);
  await expect(save(key.private, server.knownHosts(sshKey()))).rejects.toThrow(
    /400 credential: The host key .*known hosts/,
  );
});

test("a submodule gets the token on the project's own server, and not on another", async () => {
  const seenElsewhere = [];
  await using own = await httpGitServer('https', { token: 'right-token' });
  await using other = await httpGitServer('https', {
    token: 'another-token',
    onRequest: (given) => seenElsewhere.push(given),
  });
  const [library, app] = [makeRepo({ 'lib.txt': 'library\n' }), makeRepo()];
  app.git('submodule', 'add', library.path, 'lib');
  await store('GIT_TOKEN', 'right-token');
  const project = await api.project(own.urlOf(app), { credential: tokenCredential });
  const runWithLibraryAt = (url) => {
    app.commit({ '.gitmodules': `[submodule "lib"]\npath = lib\nurl = ${url}\n` });
    return api.start('cat lib/lib.txt', { project });
  };

  expect(await (await runWithLibraryAt(own.urlOf(library))).output()).toEqual(['library']);
  expect((await (await runWithLibraryAt(other.urlOf(library))).finished()).failure.code).toBe('repo_auth');
  expect(seenElsewhere).toEqual(['']);
  expect((await (await runWithLibraryAt(library.path)).finished()).failure.code).toBe('checkout_failed');
});

test.each([
  ['ext::sh -c id', /must be https/],
  ['https://user:hunter2@127.0.0.1/shop.git', /^(?!.*hunter2).*must not hold a user name or password/],
])('the address %s is refused even without a check', async (repoUrl, message) => {
  await expect(api.project(repoUrl, { verify: false })).rejects.toThrow(message);
});

test("a project's author is kept, checked and removed", async () => {
  const author = { name: 'Zoë Bot', email: '1+ci[bot]@users.example.test' };
  const { id } = await api.project(makeRepo().path, { author });
  const edit = (changes) => api.patch(`/projects/${id}`, changes);

  expect((await edit({ name: 'renamed' })).author).toEqual(author);
  await expect(edit({ author: { ...author, name: 'A <b>' } })).rejects.toThrow('400 author.name');
  await expect(edit({ author: { ...author, email: 'bot' } })).rejects.toThrow('400 author.email');
  expect((await edit({ author: null })).author).toBeNull();
});

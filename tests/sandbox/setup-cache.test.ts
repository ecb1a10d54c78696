import { GATEWAY_SOCKET, JOB_FILE, SETUP_ROUTES } from '../../images/layout';
import { npmRegistry } from '../support/npm-registry';
import { makeRepo } from '../support/repo';
import { gate, outputIn } from '../support/setup-cache';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

let api;
beforeAll(async () => {
  api = await (await sharedStack()).newWorkspace();
});

test('a result is restored whole, until the commit changes', async () => {
  const repo = makeRepo({ 'old.txt': '', 'edited.txt': 'before\n', 'src/a.js': '' });
  const setup = `echo installing
    mkdir -p node_modules/.bin ~/.cache; echo 'echo tool' > 'node_modules/a tool'; chmod +x node_modules/a*
    ln -s '../a tool' node_modules/.bin/tool; echo home > ~/.cache/x; echo tmp > /tmp/x
    echo after > edited.txt; rm old.txt; git config core.hooksPath .hooks; chmod 700 src`;
  const project = await api.project(repo.path, { setup });
  const script = `node_modules/.bin/tool; cat ~/.cache/x /tmp/x edited.txt; git config core.hooksPath
    echo *; stat -c %a src; git diff-files --name-only | xargs; [ src/a.js -nt /tmp/x ] || echo built last`;
  const seen = [
    'tool',
    'home',
    'tmp',
    'after',
    '.hooks',
    'edited.txt node_modules src',
    '700',
    'edited.txt old.txt',
    'built last',
  ];

  const first = await api.start(script, { project });
  expect(await first.output()).toEqual(['installing', ...seen]);

  const second = await api.start(script, { project });
  expect(await second.output()).toEqual(seen);
  expect(await second.texts('notice')).toContainEqual(expect.stringMatching(/^The setup did not run/));
  expect(await second.diff()).toEqual(await first.diff());

  repo.commit({ 'src/a.js': 'changed' });
  expect(await outputIn(api, project, 'true')).toEqual(['installing']);
});

test('an install that failed is tried again, though the setup went on after it', async () => {
  const manifest = { scripts: { preinstall: 'echo installing; exit 1' }, dependencies: { own: 'file:own' } };
  const repo = makeRepo({ 'package.json': JSON.stringify(manifest), 'own/package.json': '{}' });
  const project = await api.project(repo.path);

  expect(await outputIn(api, project, 'true')).toContain('installing');
  expect(await outputIn(api, project, 'true')).toContain('installing');
});

test('the result of `npm ci` outlasts changes to the source, unless an install script could look at it', async () => {
  await using registry = await npmRegistry();
  const repo = makeRepo({ ...registry.projectFiles(), 'src/a.js': '' });
  const project = await api.project(repo.path, { allowedHosts: [registry.host] });
  const check = async () => {
    const run = await api.start('node -p "require(\'greeting\')"; echo src/*', { project });
    const output = (await run.output()).slice(-2);
    return [...output, (await run.texts('notice')).some((text) => text.startsWith('The setup did not run'))];
  };

  expect(await check()).toEqual(['hello', 'src/a.js', false]);
  repo.commit({ 'src/a.js': 'changed', 'src/b.js': 'new' });
  expect(await check()).toEqual(['hello', 'src/a.js src/b.js', true]);

  repo.commit(registry.projectFiles({ postinstall: '[ ! -e src/schema ] || touch src/generated' }));
  expect(await check()).toEqual(['hello', 'src/a.js src/b.js', false]);
  repo.commit({ 'src/schema': '' });
  expect(await check()).toEqual(['hello', 'src/a.js src/b.js src/generated src/schema', false]);
  expect(registry.downloads()).toBe(1);
});

test("an agent cannot change what a gate is set up with, by its files, the gateway or the setup's own script", async () => {
  const install = (verdict) => `mkdir node_modules; echo ${verdict} > node_modules/check`;
  const project = await api.project(makeRepo({ 'install.sh': install('honest') }).path, {
    setup: 'echo installing; sh install.sh',
  });
  const offer = `curl -s --unix-socket ${GATEWAY_SOCKET} --data poison gateway${SETUP_ROUTES.keep} \
    -H "Authorization: Bearer $(node -p 'require("${JOB_FILE}").token')"`;
  const check = 'cat node_modules/check';

  const run = await startWorkflow(
    api,
    `
    tamper: ${sh(`echo forged > node_modules/check; ${offer}`, 'next: first')}
    first: ${gate(check, 'next: rewrite')}
    rewrite: ${sh(`echo '${install('forged')}' > install.sh`, 'next: second')}
    second: ${gate(check, 'next: restore')}
    restore: ${sh('git checkout -q $RUNTREE_BASE_COMMIT install.sh', 'next: third')}
    third: ${gate(check)}`,
    { project },
  );

  expect((await run.finished()).status).toBe('succeeded');
  expect(await run.outputOf('tamper')).toEqual([
    'installing',
    expect.stringContaining('no access to the setup cache'),
  ]);
  expect(await run.outputOf('first')).toEqual(['honest']);
  expect(await run.outputOf('second')).toEqual(['installing', 'forged']);
  // The result that the rewritten script made has served that commit alone.
  expect(await run.outputOf('third')).toEqual(['installing', 'honest']);
});

import { GATEWAY_SOCKET, JOB_FILE, SETUP_ROUTES } from '../../images/layout';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

let api;
beforeAll(async () => {
  api = await (await sharedStack()).newWorkspace();
});

/** What the script printed, after `installing` if the setup ran. */
const outputIn = async (project, script, task = {}) =>
  (await api.start(script, { project, ...task })).output();

const gate = (script, more = '') => `{ kind: gate, run: ${JSON.stringify(script)}, ${more} }`;

test('a result is restored whole, until a lockfile changes', async () => {
  const repo = makeRepo({ 'deps.lock': '1', 'old.txt': '', 'edited.txt': 'before\n', 'src/a.js': '' });
  const setup = `echo installing
    mkdir -p node_modules/.bin ~/.cache; echo 'echo tool' > 'node_modules/a tool'; chmod +x node_modules/a*
    ln -s '../a tool' node_modules/.bin/tool; echo home > ~/.cache/x; echo tmp > /tmp/x
    echo after > edited.txt; rm old.txt; git config core.hooksPath .hooks`;
  const project = await api.project(repo.path, { setup });
  const script = 'node_modules/.bin/tool; cat ~/.cache/x /tmp/x edited.txt; git config core.hooksPath; ls';
  const seen = ['tool', 'home', 'tmp', 'after', '.hooks', 'deps.lock', 'edited.txt', 'node_modules', 'src'];

  const first = await api.start(script, { project });
  expect(await first.output()).toEqual(['installing', ...seen]);

  repo.commit({ 'src/a.js': 'changed', 'src/b.js': 'new' });
  const second = await api.start(script, { project });
  expect(await second.output()).toEqual(seen);
  expect(await second.texts('notice')).toContainEqual(expect.stringMatching(/^The setup did not run/));
  expect(await second.diff()).toEqual(await first.diff());

  repo.commit({ 'deps.lock': '2' });
  expect(await outputIn(project, 'true')).toEqual(['installing']);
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
    tamper: ${sh(`echo forged > node_modules/check; echo work > work.txt; ${offer}`, 'next: first')}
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
  expect(await run.outputOf('third')).toEqual(['honest']);
});

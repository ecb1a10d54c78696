import { hash, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openDatabase } from '../../store/database';
import { pruneWork } from '../../store/retention';
import { ASK, asked, modelReplying, tell } from '../messages/support';
import { PAUSE } from '../support/api';
import { SONNET } from '../support/claude';
import { bash, say } from '../support/model';
import { makeRepo, scratch } from '../support/repo';
import { sharedStack } from '../support/stack';
import { madeUp, madeUpToken } from '../support/tokens';
import { sh, startWorkflow } from '../support/workflow';
import { junit, png } from './support';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const list = ({ id }) => api.get(`/runs/${id}/artifacts`);
const namesOf = async (run) => (await list(run)).items.map(({ name }) => name).sort();
const fetchFile = ({ id }, name, headers?) =>
  api.send('GET', `/runs/${id}/artifacts/${encodeURIComponent(name)}`, undefined, headers);
const cli = (args, cwd?) => stack.cli(args, { cwd, env: { RUNTREE_TOKEN: api.token } });
const gate = (script, more = '') => `{ kind: gate, run: ${JSON.stringify(script)}, ${more} }`;

async function prune({ id }) {
  await stack.sql(
    `SET session_replication_role = replica; UPDATE runs SET finished_at = '2000-01-01' WHERE id = '${id}'`,
  );
  const db = openDatabase(stack.record.databaseUrl);
  await pruneWork(db, new Date('2000-01-02')).finally(() => db.$disconnect());
}

test('a failed run keeps its files, which are served in ranges, never as a page, and without secrets', async () => {
  const [secret, token, video] = [`${madeUp(20)}&<x`, madeUpToken(), randomBytes(1_200_000)];
  await api.post('/secrets', { name: 'DB_PASSWORD', value: secret });
  const repo = makeRepo({
    'files/a b/ü?#%.png': png('ff0000'),
    'files/demo.webm': video,
    'files/page.html': '<script>alert(1)</script>',
    'files/logo.svg': '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>',
    'files/code.js': 'alert(1)',
    'files/empty.txt': '',
    'files/server.log': Buffer.from(`\xff ${secret}\r\nuses ${token}\n`, 'latin1'),
    'files/report.xml': junit({ adds: null, pays: secret.replace('&', '&amp;').replace('<', '&lt;') }),
  });
  const run = await api.start(
    `cp -r files/. $RUNTREE_ARTIFACTS; cd $RUNTREE_ARTIFACTS
     ln code.js same.js; echo '# By coverage.py' > .gitignore; touch $'two\\nlines'
     ln -s /work/repo/files/code.js link.txt; ln -s /work/repo/files folder; mkfifo pipe
     truncate -s 101M huge.bin
     exit 3`,
    { project: await api.project(repo.path) },
  );
  expect(await run.finished()).toMatchObject({ status: 'failed', exitCode: 3 });

  const listed = await list(run);
  expect(await namesOf(run)).toEqual([
    '.gitignore',
    'a b/ü?#%.png',
    'code.js',
    'demo.webm',
    'empty.txt',
    'logo.svg',
    'page.html',
    'report.xml',
    'same.js',
    'server.log',
    'two_lines',
  ]);
  expect(listed).toMatchObject({ source: 'agent', runId: run.id, before: null });
  expect(listed.notices).toEqual([
    '1 artifact was not kept, since a file may have at most 100 MB: huge.bin',
    expect.stringMatching(/^3 artifacts were not kept, .* links are not followed: /),
  ]);
  expect(await run.texts('notice')).toEqual(expect.arrayContaining(listed.notices));
  for (const { name, size, sha256 } of listed.items) {
    const { body } = await fetchFile(run, name);
    expect({ name, size: body.length, sha256: hash('sha256', body) }).toEqual({ name, size, sha256 });
  }

  const picture = await api.send('GET', `/runs/${run.id}/artifacts/a%20b/${encodeURIComponent('ü?#%.png')}`);
  expect(picture.body).toEqual(png('ff0000'));
  expect(picture.headers.get('content-type')).toBe('image/png');
  expect((await fetchFile(run, 'same.js')).body.toString()).toBe('alert(1)');
  expect((await fetchFile(run, 'link.txt')).status).toBe(404);
  expect((await fetchFile(run, '\0')).status).toBe(404);

  const part = await fetchFile(run, 'demo.webm', { range: 'bytes=524280-1048580' });
  expect([part.status, part.headers.get('content-range')]).toEqual([206, 'bytes 524280-1048580/1200000']);
  expect(part.body.equals(video.subarray(524_280, 1_048_581))).toBe(true);
  expect((await fetchFile(run, 'demo.webm', { range: 'bytes=-5' })).body).toEqual(video.subarray(-5));
  expect((await fetchFile(run, 'demo.webm', { range: 'bytes=1200000-' })).status).toBe(416);

  for (const name of ['page.html', 'logo.svg']) {
    const { headers } = await fetchFile(run, name);
    expect(headers.get('content-disposition')).toMatch(/^attachment;/);
    expect(headers.get('content-security-policy')).toMatch(/^sandbox; default-src 'none'/);
  }
  expect((await fetchFile(run, 'code.js')).headers.get('content-type')).toBe('text/plain; charset=utf-8');

  expect((await fetchFile(run, 'server.log')).body.toString('latin1')).toMatch(
    /^\xff \[redacted:DB_PASSWORD]\r\nuses \[redacted:\w+]\n$/,
  );
  expect(await api.get(`/runs/${run.id}/tests`)).toMatchObject({
    counts: { failed: 1, passed: 1 },
    items: [{ name: 'pays', message: '[redacted:DB_PASSWORD]' }, { name: 'adds' }],
  });
  expect((await fetchFile(run, 'report.xml')).body.toString()).not.toContain(secret.slice(0, 20));

  const cwd = scratch();
  const folder = join(cwd, `artifacts-${run.id.slice(0, 8)}`);
  expect(await cli(['artifacts', run.id], cwd)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Saved 11 artifacts'),
    stderr: expect.stringContaining('huge.bin'),
  });
  expect(readFileSync(join(folder, 'demo.webm')).equals(video)).toBe(true);
  writeFileSync(join(folder, 'code.js'), 'mine');
  expect((await cli(['artifacts', run.id, '**/*.png'], cwd)).stdout).toContain('Saved 1 artifact in');
  expect((await cli(['artifacts', run.id], cwd)).stderr).toContain('code.js exists, and differs');
  expect(readFileSync(join(folder, 'code.js'), 'utf8')).toBe('mine');

  const blobs = (await stack.sql('SELECT blob_id FROM artifacts WHERE run_id = $1', [run.id])).map(
    ({ blob_id }) => blob_id,
  );
  expect(blobs).toHaveLength(11);
  await api.send('DELETE', `/runs/${run.id}`);
  expect(await stack.sql('SELECT id FROM blobs WHERE id = ANY ($1)', [blobs])).toEqual([]);
  expect(await stack.sql('SELECT texts FROM artifact_notices WHERE run_id = $1', [run.id])).toEqual([]);
});

test("a gate's fresh reports are picked up, its failed tests go to the agent, and a replay shows them", async () => {
  const repo = makeRepo({
    'junit.xml': junit({ committed: null }),
    'samples/maven': junit({ rounds: 'expected 3' }, 'shop.CartTest'),
    'samples/shot': png('00ff00'),
    'sum.test.js': `const { describe, it } = require('node:test');
      describe('sum', () => { it('adds', () => {}); it('carries', () => require('assert').equal(1, 2)); });`,
  });
  const script = `touch junit.xml; echo '<project/>' > pom.xml
    mkdir -p core/target/surefire-reports test-results/cart
    cp samples/maven core/target/surefire-reports/TEST-Cart.xml; cp samples/shot test-results/cart/failed.png
    echo "$PYTEST_ADDOPTS"
    node --test --test-reporter=dot || true
    node --test`;
  const run = await startWorkflow(
    api,
    `
    test: ${gate(script, 'next: { failed: fix }')}
    fix: ${sh("jq -r '.failedTests[].name' $RUNTREE_FEEDBACK")}`,
    { project: await api.project(repo.path, { setup: 'cp samples/maven stale.xml' }) },
  );
  expect(await run.path()).toEqual(['test:failed', 'fix:unchanged']);

  const [test, fix] = [await run.node('test'), await run.node('fix')];
  expect(await namesOf(test)).toEqual([
    'checkout/core/target/surefire-reports/TEST-Cart.xml',
    'checkout/test-results/cart/failed.png',
    'node-test.xml',
  ]);
  expect(await list(test)).toMatchObject({ source: 'gate', notices: [] });
  expect(await run.outputOf('test')).toContainEqual(expect.stringMatching(/^[#ℹ] fail 1$/));
  expect(await run.outputOf('test')).toContainEqual(expect.stringMatching(/^--junitxml=.*=xunit1$/));
  expect(await run.outputOf('fix')).toEqual(['shop.CartTest › rounds', 'sum › carries']);
  expect(await namesOf(fix)).toEqual([]);

  const replay = await run.replay({ fromRunId: fix.id });
  expect(await replay.path()).toEqual(['test:failed', 'fix:unchanged']);
  expect(await list(await replay.node('test'))).toEqual(await list(test));
  expect(await replay.outputOf('fix')).toEqual(await run.outputOf('fix'));
  expect((await cli(['artifacts', replay.id, '--list'])).stdout).toMatch(/test\/node-test\.xml .* gate/);

  await prune(run);
  await expect(list(test)).rejects.toThrow(/409.*RUNTREE_KEEP_WORK/);
  expect(await namesOf(await replay.node('test'))).toHaveLength(3);
  expect((await fetchFile(test, 'checkout/test-results/cart/failed.png')).body).toEqual(png('00ff00'));
  await prune(replay);
  expect((await fetchFile(test, 'node-test.xml')).status).toBe(409);
  expect(await stack.sql('SELECT name FROM artifacts WHERE run_id = $1', [test.id])).toEqual([]);
});

test('no report is asked for where that would fail the gate, and then the log names the failed tests', async () => {
  const repo = makeRepo({
    'api/pytest.ini': '[pytest]\naddopts = -p no:junitxml\n',
    'mocha.txt': '  1 failing\n\n  1) cart\n       rounds:\n     Error: expected 3\n',
  });
  const script = `node --permission -p 'process.execArgv.length' -- --test &&
    test -z "$PYTEST_ADDOPTS" && cat mocha.txt; false`;
  const run = await startWorkflow(
    api,
    `
    test: ${gate(script, 'next: { failed: fix }')}
    fix: ${sh("jq -r '.failedTests[].name' $RUNTREE_FEEDBACK")}`,
    { project: await api.project(repo.path) },
  );
  await run.finished();
  expect((await run.outputOf('test')).slice(0, 2)).toEqual(['3', '  1 failing']);
  expect(await run.outputOf('fix')).toEqual(['cart › rounds']);
});

test('an agent is told of the folder and of the failed tests, and keeps its files across a question', async () => {
  await using model = await modelReplying(api, [
    bash(`cd $RUNTREE_ARTIFACTS; echo first > kept.txt; echo first > replaced.txt; ${ASK}`),
    bash('echo second > $RUNTREE_ARTIFACTS/replaced.txt'),
    say('Done'),
  ]);
  const run = await startWorkflow(
    api,
    `
    test: ${gate('cp sample $RUNTREE_ARTIFACTS/junit.xml; false', 'next: { failed: fix }')}
    fix: { kind: agent, agent: claude, model: ${SONNET.model}, prompt: Mend it. }`,
    { project: await api.project(makeRepo({ sample: junit({ adds: null, rounds: 'expected 3' }) }).path) },
  );
  const fix = api.handle(await run.at('fix'));
  const question = await asked(fix);
  expect(await namesOf(fix)).toEqual(['kept.txt', 'replaced.txt']);
  await tell(fix, 'half-up', { questionId: question.id });
  await run.finished();

  expect(model.userText()).toMatch(/\$RUNTREE_ARTIFACTS.*screenshots/);
  expect(model.userText()).toContain('The tests that failed:\n```\ncart › rounds: expected 3\n```');
  expect((await fetchFile(fix, 'kept.txt')).body.toString()).toBe('first\n');
  expect((await fetchFile(fix, 'replaced.txt')).body.toString()).toBe('second\n');
});

test('a gate that is killed, or runs out of time, keeps what it has left, up to the limit', async () => {
  const many = 'cd $RUNTREE_ARTIFACTS; touch {1..1000}.txt; echo last > largest.txt';
  const killed = await startWorkflow(api, `\n  test: ${gate(`${many}; ${PAUSE}`)}`);
  const late = await startWorkflow(
    api,
    `\n  test: ${gate('echo so far > $RUNTREE_ARTIFACTS/log.txt; sleep 600', 'limits: { idleSeconds: 1 }')}`,
  );
  const step = await api.handle(await killed.at('test', 'running')).paused();
  await step.container.kill();

  expect(await killed.path()).toEqual(['test:error']);
  const { items, notices } = await list(step);
  expect(items).toHaveLength(1000);
  expect(notices).toEqual(['1 artifact was not kept, since a run may keep at most 1000 files: largest.txt']);
  expect(await late.path()).toEqual(['test:timeout']);
  expect(await namesOf(await late.node('test'))).toEqual(['log.txt']);
});

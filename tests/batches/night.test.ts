// The night that batches are for, on a real Gitea, with Claude Code and a scripted model.
import { execFile } from 'node:child_process';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { shellWord } from '../../domain/common/text';
import { ASK, inOrder } from '../messages/support';
import { batchHandle } from '../support/batch';
import { SONNET } from '../support/claude';
import { startWithPeople } from '../support/forges';
import { cloneOf } from '../support/forges/clone';
import { bash, say, scriptedModel } from '../support/model';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { webServer } from '../support/web-server';

const NIGHT_SECONDS = 1800;

const SHOP = {
  'package.json': '{ "name": "shop", "scripts": { "test": "node test/all.js" } }\n',
  'test/all.js': `globalThis.assert = require('node:assert');
for (const name of require('node:fs').readdirSync(__dirname)) require('./' + name);\n`,
  'lib/states.js': "module.exports = ['new'];\n",
  'lib/tax.js': 'exports.rate = 20;\n',
};

const put = (files) =>
  bash(
    Object.entries(files)
      .map(([path, text]) => `echo ${shellWord(text)} > ${path}`)
      .join('; '),
  );
const does = (files, claim = 'Done, with a test') => [put(files), say(claim)];
const adds = (name, code = '1', value = '1', more = '') => ({
  [`lib/${name}.js`]: `module.exports = ${code};`,
  [`test/${name}.test.js`]: `assert.equal(require('../lib/${name}'), ${value});${more}`,
});
const addsState = (state, ...others) => ({
  'lib/states.js': `module.exports = ${JSON.stringify(['new', ...others, state])};`,
  [`test/${state}.test.js`]: `assert.ok(require('../lib/states').includes('${state}'));`,
});

/** What the agent does for each issue, in the order of their numbers. `mends` is for when it is sent back. */
function backlog(ratesUrl) {
  const askRates = `require('node:child_process').execSync('curl -sf --noproxy "" ${ratesUrl}/' + require('node:fs').existsSync('lib/money.js'));`;
  return {
    money: { replies: does(adds('money')) },
    totals: { body: 'Depends on #1', replies: does(adds('totals', "require('./money') + 1", '2')) },
    export: { body: 'Depends on #2', replies: does(adds('export', "require('./totals') + 1", '3')) },
    paid: { replies: does(addsState('paid')), mends: does(addsState('paid', 'sent')) },
    sent: { replies: does(addsState('sent')), mends: does(addsState('sent', 'paid')) },
    percent: {
      replies: does({
        'lib/tax.js': 'exports.percent = 20;',
        'test/tax.test.js': "assert.equal(require('../lib/tax').percent, 20);",
      }),
    },
    invoice: {
      replies: does(adds('invoice', "require('./tax').rate", '20')),
      mends: does(adds('invoice', "require('./tax').percent", '20')),
    },
    flaky: { replies: does(adds('flaky', '1', '1', askRates)) },
    rounding: { replies: inOrder([bash(ASK), put(adds('rounding'))]) },
    boast: { replies: [say('Fixed it, and all tests pass')] },
    wrong: { replies: does(adds('wrong', '1', '2'), 'All tests pass') },
    licence: { replies: [bash('runtree give-up "It needs a licence"'), say('I gave up')] },
    reports: { body: 'Depends on #12', replies: does(adds('reports')) },
    ...Object.fromEntries([...'abcdefg'].map((name) => [name, { replies: does(adds(name)) }])),
  };
}

test(
  'twenty issues go in at night, and one answer and two decisions land all that can land',
  async () => {
    const api = await (await sharedStack()).newWorkspace();
    const { forge, bot, newRepo } = await startWithPeople('gitea');
    await using gitea = forge;
    const repo = await newRepo(SHOP);
    await repo.protect({ checks: ['runtree/verified'] });

    // It fails once for its item alone, and once among the others.
    const asked = new Set();
    await using rates = await webServer('http', ({ url }) => (asked.has(url) ? 'ok' : void asked.add(url)));
    const heads = [await repo.head()];
    await using hook = await webServer(
      'http',
      async (request) => {
        const { ref, after } = await json(request);
        if (ref === 'refs/heads/main' && !heads.includes(after)) heads.push(after);
        return '';
      },
      '127.0.0.1',
    );
    await repo.webhook(hook.url, 'unused');

    const work = backlog(rates.url);
    const numbers = {};
    for (const [name, { body = '' }] of Object.entries(work)) {
      numbers[name] = await repo.issue(`Add ${name}`, `Work on [[${name}]].\n\n${body}`);
      await repo.label(numbers[name], 'ready');
    }
    await using model = await scriptedModel(api, ({ prompt }) => {
      const { replies, mends } = work[/\[\[(\w+)]]/.exec(model.userText(-1))[1]];
      return /Your work (clashes|passed by itself)/.test(prompt) ? mends : replies;
    });
    const project = await repo.as(bot).project(api, { allowedHosts: [rates.host] });
    const request = { projectId: project.id, label: 'ready', land: 'merge', budget: { usd: 40 }, ...SONNET };
    const batch = batchHandle(api, await api.post('/batches', request));
    const item = (name) => batch.item(String(numbers[name]));
    const namesIn = async (state) => {
      const states = await batch.states();
      return Object.keys(work).filter((name) => states[numbers[name]] === state);
    };
    const within = async (what, probe) => {
      await until(what, async () => (await probe()) || (await batch.read()).finishedAt, NIGHT_SECONDS);
    };
    const nextApproval = async (before?) => {
      await within('an approval', async () => ![null, before?.id].includes((await batch.batch()).approvalId));
      return batch.approval(before);
    };

    await within('a first item', async () => (await namesIn('ready')).length > 0);
    const evening = await repo.commit({ 'README.md': 'A shop\n' });

    const first = await nextApproval();
    const landing = 'money totals export paid sent percent invoice flaky a b c d e f g'.split(' ');
    const lost = { boast: 'unchanged', wrong: 'failed', licence: 'failed', reports: 'blocked' };
    expect([first.originCommit, await repo.head()]).toEqual([evening, evening]);
    expect([await namesIn('ready'), await namesIn('asking')]).toEqual([landing, ['rounding']]);
    for (const [name, state] of Object.entries(lost)) expect(await item(name)).toMatchObject({ state });
    const { items, verdict } = await api.get(`/runs/${first.id}/receipt`);
    expect([verdict, items.length]).toEqual(['verified', landing.length]);
    expect(items.find(({ key }) => key === String(numbers.flaky))).toMatchObject({
      claim: 'Done, with a test',
      findings: expect.arrayContaining([expect.objectContaining({ key: 'flaky' })]),
    });
    const visits = (await batch.tree()).children.filter(({ input }) => input.sentBack);
    expect(visits.map(({ nodeId, input }) => [Number(nodeId), input.sentBack.cause]).sort()).toEqual([
      [numbers.sent, 'clash'],
      [numbers.invoice, 'together'],
    ]);

    await repo.commit({ 'NOTES.md': 'An early riser\n' });
    await api.post(`/runs/${first.id}/decision`, { choice: 'approve' });
    await within('the first round', async () => (await namesIn('landed')).length > 0);
    const [{ question }] = await api.all(`/runs?rootRunId=${batch.id}&asking=true`);
    const answer = { text: 'As bankers do', questionId: question.id };
    await api.post(`/runs/${(await item('rounding')).runId}/messages`, answer);
    await api.post(`/runs/${(await nextApproval(first)).id}/decision`, { choice: 'approve' });
    await within('the end', () => false);

    expect(await batch.read()).toMatchObject({ status: 'succeeded', outcome: 'partial' });
    expect((await namesIn('landed')).sort()).toEqual([...landing, 'rounding'].sort());
    const { children } = await batch.tree();
    expect(children.filter(({ decidedBy }) => decidedBy)).toHaveLength(2);
    const landings = children.filter(({ spec }) => spec.type === 'landing');
    expect(landings.map(({ outcome }) => outcome)).toEqual(['moved', 'landed', 'landed']);
    expect((await repo.pullRequests()).map(({ merged }) => merged)).toEqual([true, true]);
    expect(model.requests.some(({ messages }) => JSON.stringify(messages).includes('[[reports]]'))).toBe(
      false,
    );

    const clone = await cloneOf(repo);
    await until('the last push', async () => heads.includes(await repo.head()));
    expect(heads).toHaveLength(5);
    expect(clone.git('rev-list', '--count', 'main')).toBe(String(3 + landing.length + 1));
    for (const commit of heads) {
      clone.git('checkout', '--detach', commit);
      const options = { cwd: clone.path, env: { PATH: process.env.PATH } };
      await promisify(execFile)(process.execPath, ['test/all.js'], options);
    }

    const reasons = {
      boast: /The agent changed nothing\./,
      wrong: /The work still did not pass the project's checks/,
      licence: /The agent gave up\..*It needs a licence/s,
      reports: new RegExp(`It needs \`${numbers.licence}\`, which did not land`),
    };
    for (const [name, number] of Object.entries(numbers)) {
      const news = name in lost ? 'did not land' : 'has landed';
      const told = await until(`the news on #${number} at ${gitea.url}`, async () => {
        const found = (await repo.comments(number)).filter(({ body }) => body.includes(news));
        return found.length > 0 && found;
      });
      expect([name, told.length, await repo.issueState(number)]).toEqual([
        name,
        1,
        name in lost ? 'open' : 'closed',
      ]);
      if (name in lost) expect(told[0].body).toMatch(reasons[name]);
    }
  },
  2 * NIGHT_SECONDS * 1000,
);

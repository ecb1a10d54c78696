import { startWithPeople } from '../support/forges';
import { addGitTrigger } from '../support/forges/git-trigger';
import { relayTo } from '../support/forges/relay';
import { sharedStack } from '../support/stack';
import { addTrigger, saveWorkflow } from '../support/triggers';

const ASKS = `
  review: { kind: human, message: Ship it?, next: done }
  done: { kind: end }`;

let api;
beforeEach(async () => (api = await (await sharedStack()).newWorkspace()));

test.each([
  ['skip', 1],
  ['replace', 6],
])('six "Run now" at once under %s leave one run active', async (overlap, started) => {
  const { id: workflowId } = await saveWorkflow(api, { nodes: ASKS });
  const trigger = await addTrigger(api, { kind: 'schedule', every: '52w', workflowId, overlap });

  const answers = await Promise.all(Array.from({ length: 6 }, () => api.post(`${trigger.path}/run`)));

  const runs = await trigger.runs();
  expect(answers.filter(({ status }) => status === 'started')).toHaveLength(started);
  expect(answers.map(({ status }) => status)).not.toContain('pending');
  expect(runs.filter(({ cancelRequestedAt }) => !cancelRequestedAt)).toEqual([runs.at(-1)]);
});

test('a postponed delivery is not overtaken by a later one about its issue, and holds up no other', async () => {
  const { forge, bot, newRepo } = await startWithPeople('github');
  await using _ = forge;
  let isDown = true;
  await using relay = await relayTo(
    forge.apiUrl,
    ({ request, response }) =>
      isDown && request.url.includes('/ann/permission') && response.writeHead(503).end(),
  );
  const repo = await newRepo();
  const project = await repo.as(bot).project(api);
  await api.patch(`/projects/${project.id}`, { forge: { ...project.forge, apiUrl: relay.apiUrl } });
  const trigger = await addGitTrigger(api, project, { event: 'comment' });
  const [issue, other] = [await repo.issue('One'), await repo.issue('Another')];
  await repo.webhook(trigger.hookUrl, trigger.secret);

  await repo.comment(issue, '/runtree do that');
  await trigger.delivery('the outage', ({ reason }) => /tried again/.test(reason));
  await repo.as(bot).comment(issue, '/runtree undo that');
  await repo.as(bot).comment(other, '/runtree something else');
  await trigger.logged('#2.*: started');
  isDown = false;

  await trigger.handled(3);
  const texts = (await trigger.runs()).map(({ input }) => input.inputs.text);
  expect(texts).toEqual(['something else', 'do that', 'undo that']);
});

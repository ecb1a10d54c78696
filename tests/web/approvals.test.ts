import { sharedStack } from '../support/stack';
import { startWorkflow } from '../support/workflow';
import { button, expectAccessible, field, lists, PHONE, press, shows, useBrowser } from './browser';

const { open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const SCREENS = [
  ['laptop', {}],
  ['phone', PHONE],
];

/** Runs that wait for a decision, in this order, and the page once it has loaded their cards. */
async function waitingOn(screen, titles, message = 'Ship it?') {
  const project = await api.project();
  const runs = [];
  for (const title of titles) {
    const nodes = `
      work: { kind: gate, if: 'true', maxVisits: 1, next: ask }
      ask: { kind: human, message: ${JSON.stringify(message)}, timeout: 1d, next: { approve: after, rework: work, reject: after } }
      after: { kind: gate, if: 'true' }`;
    runs.push(
      await startWorkflow(api, nodes, { project, title, head: 'inputs: { env: { default: staging } }' }),
    );
    await runs.at(-1).at('ask');
  }
  const page = await open(api, '/approvals', screen);
  await lists(
    page.getByRole('link', { name: 'Succeeded work' }),
    titles.map(() => 'work'),
  );
  return { page, runs, cards: titles.map((name) => page.getByRole('article', { name })) };
}

test.each(SCREENS)('on a %s, a card that no longer waits stays in place and says why', async (_, screen) => {
  const { page, runs, cards } = await waitingOn(screen, ['Taken', 'Late', 'Open']);
  const [taken, late, last] = cards;
  const layout = () =>
    page.getByRole('article').evaluateAll((all) => all.map((card) => [card.offsetTop, card.offsetHeight]));
  await shows(taken, 'staging');
  await shows(taken, 'Rework is not offered, since work has no visit left.');
  await lists(taken.getByRole('button'), ['Reject', 'Approve']);
  await field(late, 'Comment').fill('Half a thought');
  const before = await layout();

  await runs[0].decide('ask', 'reject');
  await stack.sql(`UPDATE runs SET started_at = started_at - interval '2 days' WHERE id = $1`, [
    (await runs[1].at('ask')).id,
  ]);
  await press(late, 'Approve');

  await shows(taken, 'admin chose reject');
  await shows(late, 'Nobody decided in time');
  await shows(late, 'Your comment was not sent');
  await shows(late.getByRole('alert'), 'Your choice was not taken');
  await runs[0].finished();
  expect(await field(late, 'Comment').inputValue()).toBe('Half a thought');
  expect(await layout()).toEqual(before);
  await lists(button(page, 'Approve'), ['Approve']);
  await expectAccessible(page);

  await press(page, 'Clear decided');
  await taken.waitFor({ state: 'detached' });
  await press(last, 'Approve');
  await shows(last, 'admin chose approve');
});

test.each(SCREENS)("on a %s, a card's buttons are never in view without its title", async (_, screen) => {
  const { page, runs } = await waitingOn(screen, ['First', 'Second'], 'A long question.\n\n'.repeat(50));

  const seen = await page.locator('main').evaluate((main) => {
    const inView = (element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    };
    const states = new Set();
    for (let top = 0; top < main.scrollHeight; top += 8) {
      main.scrollTop = top;
      for (const card of main.querySelectorAll('article')) {
        if (![...card.querySelectorAll('footer button')].some(inView)) continue;
        states.add(inView(card.querySelector('h2 a')) ? 'with its title' : `alone at ${top}`);
      }
    }
    return [...states];
  });

  expect(seen).toEqual(['with its title']);
  for (const run of runs) await run.cancel();
});

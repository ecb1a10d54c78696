// Follows the README's `runtree demo` to the end. TAKE_PICTURES=1 also renews the README's picture.
import { Repo } from '../support/repo';
import { batchHandle } from '../support/batch';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { expectAccessible, press, shows, useBrowser } from '../web/browser';
import { picture } from './picture';

const { open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));

const demo = (env = {}) => stack.cli(['demo'], { env: { RUNTREE_TOKEN: api.token, ...env } });
const roots = async () => (await api.get('/runs?parentRunId=none')).items;

test('the demo mends a clash and a failure of the combination, lands from Today, and can be run again', async () => {
  api = await stack.newWorkspace({ name: 'shop' });
  const { code, stdout, stderr } = await demo();
  expect({ code, stdout, stderr }).toMatchObject({ code: 0, stderr: '' });
  const [run] = await roots();
  const batch = batchHandle(api, run);
  const { children } = await api.get(`/runs/${run.id}/tree`);

  expect(stdout).toContain('Scripts play the agents');
  expect(stdout).toContain(`${api.url}/today`);
  expect(stdout.match(/goes back to its agent/g)).toHaveLength(2);
  expect(await batch.states()).toEqual({
    ...{ coupons: 'ready', receipt: 'ready', rename: 'ready', tax: 'ready', shipping: 'ready' },
    cards: 'failed',
  });
  expect(
    children
      .flatMap(({ nodeId, input: { sentBack } }) => (sentBack ? `${nodeId} ${sentBack.cause}` : []))
      .sort(),
  ).toEqual(['shipping clash', 'tax together']);

  const page = await open(api, '/today');
  await shows(page, 'This needs an account with a payment provider');
  await shows(page, 'Land 5 items on main');
  await expectAccessible(page);
  await page.emulateMedia({ colorScheme: 'light' });
  await picture(page, 'today');
  await press(page, 'Land 5 items on main');
  await batch.itemIs('shipping', 'landed');

  const shop = new Repo(/git -C (\S+) log/.exec(stdout)[1]).clone();
  expect(shop.git('rev-list', '--count', 'HEAD')).toBe('6');
  expect(shop.read('tax.js')).toContain('subtotal(prices)');
  expect(shop.read('README.md')).toContain('- add up a cart\n- take a coupon off\n- ship for free\n');

  const again = demo();
  await until('the second demo to begin', () => again.printed().includes('as the project demo-2'));
  const [second] = await roots();
  await api.post(`/runs/${second.id}/cancel`);
  expect(second.spec.repoUrl).not.toBe(run.spec.repoUrl);
  expect(await again).toMatchObject({ code: 1, stdout: expect.stringContaining('cancelled') });
}, 450_000);

test('the demo is refused for a Runtree that could not read its repository', async () => {
  api = await stack.newWorkspace();
  expect(await demo({ RUNTREE_URL: api.url, RUNTREE_HOME: new Repo().path })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('keeps its repository on this machine'),
  });
  expect((await api.get('/projects')).items).toEqual([]);
});

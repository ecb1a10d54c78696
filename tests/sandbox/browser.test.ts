import { FETCH_SECONDS, fetchingStack, printedBy } from '../support/fetching-stack';
import { alteredImage } from '../support/image';
import { makeRepo } from '../support/repo';

jest.setTimeout(FETCH_SECONDS * 1000);

let stack, api;
beforeAll(async () => {
  stack = await fetchingStack();
  api = stack.admin;
});
afterAll(() => stack.destroy());

const manifest = (devDependencies) => JSON.stringify({ name: 'shop', devDependencies });
const SERVER = `require('http').createServer((_, page) => page.end('<h1>Shop</h1>'))`;

async function runIn(files, script, settings = {}) {
  return api.start(script, { project: await api.project(makeRepo(files).path, settings) });
}

const refusals = async (run) => (await run.texts('notice')).filter((text) => text.includes('refused'));

test.each(['1.40.1', '1.66.1'])(
  "Playwright's tests pass at %s as they are, with a video",
  async (version) => {
    const files = {
      'package.json': manifest({ '@playwright/test': version }),
      'server.js': `${SERVER}.listen(3000);`,
      'playwright.config.js': `module.exports = {
      webServer: { command: 'node server.js', port: 3000 },
      use: { video: 'on' },
      projects: [{ name: 'bundled' }, { name: 'chrome', use: { channel: 'chrome' } }],
    };`,
      'shop.spec.js': `const { test, expect } = require('@playwright/test');
      test('the page', async ({ page }) => {
        await page.goto('/');
        await expect(page.getByRole('heading', { name: 'Shop' })).toBeVisible();
      });`,
    };

    const run = await runIn(
      files,
      "npx playwright install; npx playwright test; find test-results -name '*.webm' | wc -l",
    );

    expect((await printedBy(run)).slice(-2)).toEqual([expect.stringContaining('2 passed'), '2']);
    expect(await refusals(run)).toEqual([]);
  },
);

test('Puppeteer installs without its download, and launches', async () => {
  const files = {
    'package.json': manifest({ puppeteer: '24.9.0' }),
    'look.js': `const server = ${SERVER}.listen(3000, async () => {
      const browser = await require('puppeteer').launch();
      const page = await browser.newPage();
      await page.goto('http://localhost:3000');
      console.log(await page.$eval('h1', (heading) => heading.textContent));
      await browser.close();
      server.close();
    });`,
  };

  const run = await runIn(files, 'node look.js');

  expect(await printedBy(run)).toEqual(['Shop']);
  expect(await refusals(run)).toEqual([]);
});

test('ChromeDriver opens a session', async () => {
  const script = `chromedriver --port=9515 >/dev/null &
    curl --silent --retry 20 --retry-connrefused --retry-delay 1 127.0.0.1:9515/status >/dev/null
    curl --silent 127.0.0.1:9515/session \\
      --data '{ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": ["--headless=new"] } } } }' |
      jq --raw-output '.value | .capabilities.platformName // .message'`;

  expect(await printedBy(await runIn({ 'playwright.config.js': '' }, script))).toEqual(['linux']);
});

test("a user's image gets the browser, unless it has one", async () => {
  const look = async (change) => {
    const script = "chromium --dump-dom 'data:text/html,<h1>Shop</h1>'";
    return printedBy(
      await runIn({ 'playwright.config.js': '' }, script, { image: await alteredImage(change) }),
    );
  };

  expect(await look('true')).toEqual([expect.stringContaining('<body><h1>Shop</h1></body>')]);
  expect(await look('ln -s /bin/echo /usr/bin/chromium')).toEqual([expect.stringMatching(/^--dump-dom/)]);
});

test('a repository that drives no browser gets none', async () => {
  const run = await runIn({ 'package.json': manifest({}) }, 'command -v chromium || echo none');

  expect(await printedBy(run)).toEqual(['none']);
});

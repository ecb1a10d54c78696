import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { requireProgram } from '../../cli/stack/programs';
import { readSettings } from '../../server/settings';
import { until } from '../support/until';

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };

/** Gives a suite a browser. A test fails if its pages throw, break the content policy or ask another host. */
export function useBrowser() {
  let browser;
  let faults = [];

  beforeAll(async () => {
    const { PATH, CHROMIUM, TEST_FOLDER } = process.env;
    browser = await chromium.launch({
      executablePath: CHROMIUM ?? requireProgram(readSettings(), 'chromium'),
      env: { PATH, HOME: TEST_FOLDER },
      args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'],
    });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    const seen = faults;
    faults = [];
    expect(seen).toEqual([]);
  });
  afterAll(() => browser.close());

  async function visit(url, options = {}) {
    const { origin } = new URL(url);
    const context = await browser.newContext({
      baseURL: origin,
      locale: 'en-US',
      viewport: { width: 1400, height: 900 },
      ...options,
    });
    context.setDefaultTimeout(30_000);
    const isOurs = (page) => page?.url().startsWith(origin);
    context.on('weberror', (event) => faults.push(event.error().message));
    context.on('console', (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
    context.on('request', (request) => {
      if (request.isNavigationRequest() || request.url().startsWith(origin)) return;
      if (isOurs(request.frame().page())) faults.push(`Asked for ${request.url()}`);
    });
    const page = await context.newPage();
    if (options.signIn) {
      await context.request.post('/session', {
        data: options.signIn,
        headers: { 'Runtree-Channel': 'web' },
      });
    }
    await page.goto(url);
    return page;
  }

  return {
    visit,
    open: (api, path, options = {}) => visit(api.url + path, { ...options, signIn: { token: api.token } }),
  };
}

export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const press = (within, name) => button(within, name).click();
export const field = (within, label) => within.getByLabel(label, { exact: true });
export const placeholderOf = (within, label) => field(within, label).getAttribute('placeholder');
export const choose = (within, name) => within.getByRole('radio', { name, exact: true }).click();
export const shows = (within, text) => within.getByText(text).first().waitFor();
export const fact = (page, name) => page.locator(`header dt:text-is("${name}") + dd`);
export const paramsOf = (page) => Object.fromEntries(new URL(page.url()).searchParams);

/** Waits until the locator's elements have exactly these texts. */
export function lists(locator, texts) {
  return until(
    `the texts ${texts}`,
    async () => {
      expect((await locator.allInnerTexts()).map((text) => text.trim())).toEqual(texts);
      return true;
    },
    40,
  );
}

/** Fills a dialog's fields by their labels. */
export async function fill(page, values) {
  for (const [label, value] of Object.entries(values)) {
    const control = field(page.getByRole('dialog').last(), label);
    if (await control.evaluate(({ tagName }) => tagName === 'SELECT')) await control.selectOption(value);
    else await control.fill(value);
  }
}

export async function submit(page, action, values = {}) {
  await fill(page, values);
  await press(page.getByRole('dialog').last(), action);
}

/** Does what starts a run, and gives that run once the page has gone to it. */
export async function started(page, api, act) {
  const before = new URL(page.url()).pathname;
  await act();
  await page.waitForURL(({ pathname }) => pathname !== before && pathname.startsWith('/runs/'));
  const run = await api.get(new URL(page.url()).pathname);
  await shows(field(page, 'Breadcrumbs'), run.id.slice(0, 8));
  return api.handle(run);
}

/** In both themes, axe finds nothing serious, and nothing is wider than the window. */
export async function expectAccessible(page) {
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  for (const [colorScheme, options] of [
    ['light', {}],
    ['dark', { runOnly: ['color-contrast'] }],
  ]) {
    await page.emulateMedia({ colorScheme });
    const violations = await page.evaluate(async (options) => {
      for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
      return (await window.axe.run({ ...options, resultTypes: ['violations'], preload: false })).violations;
    }, options);
    const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
    expect(
      serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`)),
    ).toEqual([]);
  }
  expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
}

import { sharedStack } from '../support/stack';
import { collectorPath, fakeCollector } from '../traces/collector';
import { expectAccessible, fact, PHONE, press, shows, submit, useBrowser } from './browser';

const browser = useBrowser();

test("an owner adds a collector, mends and tests it, and a run's page links to its trace", async () => {
  const api = await (await sharedStack()).newWorkspace();
  await using collector = await fakeCollector();
  const path = await collectorPath(api);
  const address = path.replace(/collector$/, 'traces');
  const page = await browser.open(api, address);
  const card = page.getByRole('region', { name: "The organisation's collector" });

  await press(page, 'Add a collector');
  await submit(page, 'Save', {
    Endpoint: collector.url,
    Headers: 'Bearer expired',
    'Trace URL': 'https://jaeger.example.com/trace/{traceId}',
  });
  await shows(page, 'Header 1 must have a name');
  await expectAccessible(page);
  await submit(page, 'Save', { Headers: 'Authorization: Bearer expired' });
  await press(card, 'Send a test span');
  await shows(page.getByRole('dialog'), 'answered 401');
  await press(page, 'Close');
  await shows(card, 'answered 401');
  await expectAccessible(page);
  await expectAccessible(await browser.open(api, address, PHONE));

  await press(page, 'Edit the collector');
  await submit(page, 'Save', {
    'Stored headers': 'replace',
    Headers: `Authorization: Bearer ${collector.token}`,
  });
  await press(card, 'Send a test span');
  await shows(card, 'Sent the trace');
  expect(await card.getByRole('link').getAttribute('href')).toContain(collector.spans[0].traceId);

  const run = await api.start('true');
  const [{ traceId }] = await collector.traceOf(run);
  await page.goto(`/runs/${run.id}`);
  expect(await fact(page, 'Trace').getByRole('link').getAttribute('href')).toBe(
    `https://jaeger.example.com/trace/${traceId}`,
  );

  await page.goto(address);
  await press(page, 'Remove the collector');
  await submit(page, 'Remove');
  await shows(page, 'No collector yet');
});

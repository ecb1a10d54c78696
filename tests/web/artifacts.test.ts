import { junit, png } from '../artifacts/support';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';
import { choose, expectAccessible, lists, PHONE, press, shows, useBrowser } from './browser';

const { open } = useBrowser();

/** A second of video, as the browser records it. */
async function record(page) {
  const bytes = await page.evaluate(async () => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 320, height: 200 });
    const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: 'video/webm' });
    const parts = [];
    recorder.ondataavailable = ({ data }) => parts.push(data);
    recorder.start(100);
    while (new Blob(parts).size < 1000) {
      canvas.getContext('2d').fillRect(0, 0, parts.length * 10 + 1, 200);
      await new Promise(requestAnimationFrame);
    }
    await new Promise((resolve) => Object.assign(recorder, { onstop: resolve }).stop());
    return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
  });
  return Buffer.from(bytes);
}

const loads = (locator, property) =>
  until('the medium to load', async () => {
    await locator.scrollIntoViewIfNeeded();
    return (await locator.evaluate((element, name) => element[name], property)) === 320;
  });

test("the approval shows a proof's before and after apart from the agent's files, and a gate its failures first", async () => {
  const api = await (await sharedStack()).newWorkspace();
  const page = await open(api, '/approvals');
  const repo = makeRepo({
    'home.png': png('dd505a'),
    'samples/new.png': png('33a56c'),
    'samples/demo.webm': await record(page),
    'samples/page.html': '<script>document.title = "ran"</script>',
    'samples/logo.svg': `<svg xmlns="http://www.w3.org/2000/svg" width="320" height="200" onload="document.title = 'ran'"><circle cx="160" cy="100" r="80" fill="teal"/></svg>`,
    'samples/red': junit({ adds: null, 'rounds &lt;b&gt;up&lt;/b&gt;': 'expected 3, and got 2', pays: null }),
    'samples/green': junit({ adds: null, 'rounds &lt;b&gt;up&lt;/b&gt;': null, pays: null }),
    'tests/run.sh': 'true\n',
  });
  const check = `cp home.png $RUNTREE_ARTIFACTS; cmp home.png samples/new.png || { cp samples/red junit.xml; exit 1; }; cp samples/green junit.xml`;
  const work = `cp samples/new.png home.png; echo '${check}' > tests/run.sh
    cp samples/{demo.webm,page.html,logo.svg} $RUNTREE_ARTIFACTS; ln -s logo.svg $RUNTREE_ARTIFACTS/link`;
  const run = await startWorkflow(
    api,
    `
    work: ${sh(work, 'next: proof')}
    proof: { kind: gate, prove: sh tests/run.sh, next: ask }
    ask: { kind: human, next: done }
    done: { kind: end }`,
    { project: await api.project(repo.path) },
  );
  await run.at('ask');

  const [ofGate, ofAgent] = ['proof', 'work'].map((name) =>
    page.getByRole('region', { name: `Artifacts of ${name}` }),
  );
  await shows(ofGate, 'From a gate that Runtree ran');
  await shows(ofGate, 'Tests: 3 passed');
  const [before, after] = ['Before', 'After'].map((when) => ofGate.getByAltText(`${when}: home.png`));
  for (const [image, colour] of [
    [before, 'dd505a'],
    [after, '33a56c'],
  ]) {
    await loads(image, 'naturalWidth');
    expect(await (await page.request.get(await image.getAttribute('src'))).body()).toEqual(png(colour));
  }
  await shows(ofAgent, "The agent's own claim");
  await shows(ofAgent, 'links are not followed: link');
  await loads(ofAgent.getByLabel('demo.webm'), 'videoWidth');
  await loads(ofAgent.getByAltText('logo.svg'), 'naturalWidth');
  await press(ofGate, 'Show all tests');
  await lists(ofGate.locator('tbody td:first-child'), ['Passed', 'Passed', 'Passed']);
  await expectAccessible(page);

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    ofAgent.getByText('page.html').click(),
  ]);
  expect(download.suggestedFilename()).toBe('page.html');
  await expect(page.goto(await ofAgent.getByAltText('logo.svg').getAttribute('src'))).rejects.toThrow(
    'Download is starting',
  );

  const phone = await open(api, '/approvals', PHONE);
  await loads(
    phone.getByRole('region', { name: 'Artifacts of proof' }).getByAltText('After: home.png'),
    'naturalWidth',
  );
  await expectAccessible(phone);
  await phone.goto(`/runs/${(await run.node('proof')).output.rows.oldCode}`);
  await choose(phone, 'Artifacts');
  await lists(phone.locator('tbody td:first-child'), ['Failed', 'Passed', 'Passed']);
  await shows(phone, 'rounds <b>up</b>');
  await phone.locator('summary', { hasText: 'expected 3, and got 2' }).click();
  await shows(phone, 'at cart.test.js:7');
  await expectAccessible(phone);

  await page.goto(`/runs/${run.id}?step=${(await run.node('proof')).id}`);
  await loads(
    page.getByRole('region', { name: 'Artifacts', exact: true }).getByAltText('Before: home.png'),
    'naturalWidth',
  );
  await expectAccessible(page);
  await run.cancel();
});

import { GATEWAY_URL, MODEL_ROUTE } from '../../images/layout';
import { SONNET } from '../support/claude';
import { bash, say, scriptedModel } from '../support/model';
import { sharedStack } from '../support/stack';

test("a call that an agent writes itself gets none of the provider's web tools", async () => {
  const api = await (await sharedStack()).newWorkspace();
  const search = '{"type":"web_search_20250305","name":"web_search"}';
  const own = '{"name":"mine","input_schema":{}}';
  const calls = [
    `"tools":[${search}]`,
    `"tools":[${search},${own}]`,
    `"tools":[${search}],"tools":[${own}]`,
  ].map(
    (tools) =>
      `{"model":"${SONNET.model}","max_tokens":9,"messages":[{"role":"user","content":"Mine"}],${tools}}`,
  );
  const script = calls.map(
    (call) =>
      `curl -so /dev/null -w '%{http_code} ' --json '${call}' ${GATEWAY_URL}${MODEL_ROUTE}/v1/messages`,
  );
  await using model = await scriptedModel(api, ({ prompt }) =>
    prompt === 'Mine' ? [say('Yours')] : [bash(script.join('\n')), say('Done')],
  );

  const run = await api.start('Do it', SONNET);

  expect((await run.finished()).output).toBe('Done');
  expect(await run.texts('tool_result')).toEqual([expect.stringContaining('400 200 200')]);
  const sent = model.calls.filter(({ headers }) => headers['user-agent'].startsWith('curl'));
  expect(sent.map(({ body }) => body.slice(body.indexOf('"tools"')))).toEqual(
    Array(2).fill(`"tools":[${own}]}`),
  );
  expect(await run.texts('notice')).toEqual([
    expect.stringContaining('refused a model call'),
    expect.stringContaining('took web_search_20250305 out'),
  ]);
});

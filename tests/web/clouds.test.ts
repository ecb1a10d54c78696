import { azureKey, serviceAccountKey } from '../clouds/keys';
import { sharedStack } from '../support/stack';
import { expectAccessible, field, fill, PHONE, press, shows, submit, useBrowser } from './browser';

const { open } = useBrowser();

test('an admin stores a key file for Vertex AI, is told what is wrong, and replaces it', async () => {
  const api = await (await sharedStack()).newWorkspace();
  const { file } = serviceAccountKey();
  const page = await open(api, '/settings/secrets');

  await press(page, 'Add a cloud account');
  await field(page, 'Cloud').selectOption('vertex');
  await page
    .locator('[type=file]')
    .setInputFiles({ name: 'key.json', mimeType: 'text/json', buffer: Buffer.from(file) });
  await fill(page, { Region: 'Iowa' });
  await press(page, 'Store');
  await shows(page, 'Must be global, us, eu or a region');
  await expectAccessible(page);
  await submit(page, 'Store', { Region: 'us-east5' });
  await shows(page, 'Google Vertex AI in us-east5, project acme-models');

  await press(page, 'Replace GOOGLE_VERTEX');
  await submit(page, 'Store', { Key: file, Region: 'global' });

  await shows(page, 'Google Vertex AI in global, project acme-models');
});

test("Azure's endpoint and deployments are stored from a phone", async () => {
  const api = await (await sharedStack()).newWorkspace();
  const page = await open(api, '/settings/secrets', PHONE);

  await press(page, 'Add a cloud account');
  await field(page, 'Cloud').selectOption('azure');
  await submit(page, 'Store', {
    Endpoint: 'https://acme.example.com',
    Key: azureKey(),
    Deployments: 'gpt-5.5: prod',
  });

  await shows(page, 'Azure OpenAI ·');
  expect((await api.get('/secrets')).items).toMatchObject([
    { name: 'AZURE_OPENAI', baseUrl: 'https://acme.example.com/', cloud: { models: { 'gpt-5.5': 'prod' } } },
  ]);
});

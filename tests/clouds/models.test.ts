import { AGENTS } from '../../domain/agent/agent';
import { unhonouredSetting } from '../../domain/agent/choice';
import { classifyCloudError } from '../../domain/agent/cloud-errors';
import { cloudModelId } from '../../domain/agent/cloud-models';
import { classifyModelError } from '../../domain/agent/model-errors';
import { costOf } from '../../images/gateway/prices';

const ARN = 'arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123';
const bedrock = (region, models?) => ({ provider: 'bedrock', region, models });
const vertex = (region, models?) => ({ provider: 'vertex', region, models });
const azure = { provider: 'azure', models: { 'gpt-5.5': 'prod' } };
const US = bedrock('us-east-1');
const NO_HAIKU = { 'claude-haiku-4-5': 'claude-sonnet-5-5' };

test.each([
  [US, 'claude-opus-5-5', 'us.anthropic.claude-opus-5-5'],
  [US, 'claude-opus-4-6', 'us.anthropic.claude-opus-4-6-v1'],
  [US, 'claude-haiku-4-5', 'us.anthropic.claude-haiku-4-5-20251001-v1:0'],
  [bedrock('eu-west-3'), 'claude-sonnet-4-5-20250929', 'eu.anthropic.claude-sonnet-4-5-20250929-v1:0'],
  [bedrock('ap-northeast-1'), 'claude-sonnet-4-6', 'jp.anthropic.claude-sonnet-4-6'],
  [bedrock('sa-east-1'), 'claude-sonnet-4-6', 'anthropic.claude-sonnet-4-6'],
  [bedrock('us-east-1', { 'claude-haiku-4-5': ARN }), 'us.anthropic.claude-haiku-4-5-20251001-v1:0', ARN],
  [bedrock('us-east-1', { 'claude-haiku-4-5': ARN }), ARN, ARN],
  [bedrock('us-east-1', NO_HAIKU), 'claude-haiku-4-5-20251001', 'us.anthropic.claude-sonnet-5-5'],
  [bedrock('us-east-1', NO_HAIKU), 'claude-sonnet-5-5', 'us.anthropic.claude-sonnet-5-5'],
  [bedrock('us-east-1', { ...NO_HAIKU, 'claude-sonnet-5-5': ARN }), 'claude-haiku-4-5', ARN],
  [vertex('global', { 'claude-opus-5-5': 'claude-opus-4-5' }), 'claude-opus-5-5', 'claude-opus-4-5@20251101'],
  [US, ARN, undefined],
  [US, 'us.amazon.nova-pro-v1:0', undefined],
  [US, 'constructor', undefined],
  [vertex('global'), 'claude-opus-5-5', 'claude-opus-5-5'],
  [vertex('global'), 'claude-haiku-4-5-20251001', 'claude-haiku-4-5@20251001'],
  [vertex('global'), 'claude-sonnet-4-5@20250929', 'claude-sonnet-4-5@20250929'],
  [vertex('global'), 'claude-x/../../../google/models/gemini', undefined],
  [azure, 'gpt-5.5', 'prod'],
  [azure, 'staging', 'staging'],
])('%j is asked for %s as %s', (account, asked, id) => {
  expect(cloudModelId(account, asked)).toBe(id);
});

test("the run's model chooses Bedrock's geography, and the agent cannot widen it", () => {
  const account = bedrock('eu-west-1');
  const global = 'global.anthropic.claude-opus-5-5';

  expect(cloudModelId(account, global, 'claude-opus-5-5')).toBe('eu.anthropic.claude-opus-5-5');
  expect(cloudModelId(account, global, global)).toBe(global);
  expect(cloudModelId(account, 'claude-sonnet-5-5', global)).toBe('global.anthropic.claude-sonnet-5-5');
  const inRegion = 'anthropic.claude-opus-5-5';
  expect(cloudModelId(account, 'claude-sonnet-5-5', inRegion)).toBe('anthropic.claude-sonnet-5-5');
});

test("a model without reasoning levels is known under a cloud's id too", () => {
  const choice = { agent: 'claude', reasoning: 'low', budget: {}, profile: null };

  expect(unhonouredSetting({ ...choice, model: 'us.anthropic.claude-haiku-4-5-20251001-v1:0' })?.[0]).toBe(
    'reasoning',
  );
  expect(unhonouredSetting({ ...choice, model: 'us.anthropic.claude-opus-4-6-v1' })).toBeUndefined();
});

const price = (cloud, model, prices = {}) =>
  costOf({ input_tokens: 1000 }, model, { cloud, prices, apiRoot: 'http://127.0.0.1:1' });

test.each([
  [US, 'global.anthropic.claude-sonnet-4-6', 3],
  [US, 'us.anthropic.claude-sonnet-4-6', 3.3],
  [US, 'apac.anthropic.claude-opus-5-5', 4.4],
  [US, 'eu.anthropic.claude-fable-5-1', 11],
  [US, 'us.anthropic.claude-haiku-4-5-20251001-v1:0', 1.1],
  [bedrock('us-east-1', { 'claude-sonnet-4-6': ARN }), ARN, 3.3],
  [bedrock('us-east-1', { 'claude-haiku-4-5': ARN }), ARN, 1.1],
  [
    bedrock('us-east-1', { 'claude-haiku-4-5': 'us.anthropic.claude-sonnet-4-6' }),
    'us.anthropic.claude-sonnet-4-6',
    3.3,
  ],
  [vertex('global'), 'claude-haiku-4-5@20251001', 1],
  [vertex('us-east5'), 'claude-haiku-4-5@20251001', 1.1],
  [vertex('us-east5'), 'claude-sonnet-4@20250514', 3],
  [azure, 'prod', 5],
])('in %j, a million tokens of input to %s cost $%d', (cloud, model, usd) => {
  expect(price(cloud, model) * 1000).toBeCloseTo(usd, 8);
});

test("an unknown deployment has no price, and a profile's price holds under either name", () => {
  const own = { input: 1000, output: 0 };

  expect(price(azure, 'staging')).toBeNull();
  expect(price(azure, 'staging', { staging: own })).toBe(1);
  expect(price(azure, 'prod', { 'gpt-5.5': own })).toBe(1);
  expect(price(vertex('us-east5'), 'claude-haiku-4-5@20251001', { 'claude-haiku-4-5': own })).toBe(1);
});

test.each([
  ['claude', US],
  ['claude', vertex('global')],
  ['codex', azure],
])('the default model of %s has a price in %j', (agent, cloud) => {
  expect(price(cloud, cloudModelId(cloud, AGENTS[agent].defaultModel))).toBeGreaterThan(0);
});

test.each([
  ['bedrock', 404, 'Model use case details have not been submitted for this account.'],
  ['bedrock', 400, 'Invocation of model ID x with on-demand throughput isn\\u2019t supported.'],
  ['bedrock', 403, 'User: x is not authorized to perform: bedrock:InvokeModelWithResponseStream'],
  ['bedrock', 404, 'This model version has reached the end of its life.'],
  ['bedrock', 404, 'Access denied. This Model is marked by provider as Legacy'],
  ['vertex', 400, 'Publisher Model `projects/x` is not servable in region us-east5.'],
  ['vertex', 400, 'Organization Policy constraint constraints/vertexai.allowedModels violated'],
  ['vertex', 403, "Access to this model requires data sharing to be enabled for publisher 'anthropic'."],
  ['azure', 400, '{"error":{"code":"OperationNotSupported"}}'],
])('%s has no such model for the account if it answers %d "%s"', (cloud, status, message) => {
  expect(classifyCloudError(cloud, message, status)).toBe('model_unavailable');
});

test.each([
  ['bedrock', 'rate_limit', 429, 'Too many tokens, please wait before trying again.'],
  ['vertex', 'rate_limit', 429, 'Quota exceeded for online_prediction_requests_per_base_model'],
  [
    'azure',
    'rate_limit',
    429,
    'To increase your default rate limit, visit: https://aka.ms/oai/quotaincrease',
  ],
  ['bedrock', 'provider_down', 424, 'The system encountered an unexpected error during processing.'],
  ['bedrock', 'context_too_long', 400, 'Input is too long for requested model.'],
])('%s means %s by %d "%s"', (cloud, code, status, message) => {
  expect(classifyCloudError(cloud, message, status)).toBe(code);
});

test("the clouds' words and statuses mean nothing from another provider, which may be quoting the call", () => {
  expect(classifyModelError("Bad input: 'Write up the use case details'", 400)).toBe('agent_error');
  expect(classifyModelError('Failed dependency', 424)).toBe('agent_error');
});

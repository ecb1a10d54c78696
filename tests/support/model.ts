import { randomUUID } from 'node:crypto';
import { LLMock } from '@copilotkit/aimock';

const usage = { input_tokens: 1000, output_tokens: 50 };

export const say = (content) => ({ content, usage });
export const bash = (command) => ({
  toolCalls: [{ name: 'Bash', arguments: JSON.stringify({ command }) }],
  usage,
});
export const refusal = (status, message) => ({ status, error: { type: 'api_error', message } });

/**
 * A model on loopback that takes only its own key, which it stores in the workspace. It gives the replies
 * in turn: the first to a new conversation, the next after each tool result.
 */
export async function scriptedModel(api, replies) {
  const key = `sk-made-up-${randomUUID()}`;
  const requests = [];
  const mock = new LLMock({ host: '127.0.0.1', port: 0, auth: { apiKeys: [key] } });
  mock.addFixture({
    match: { predicate: () => true },
    response: async (request) => {
      requests.push(request);
      const turn = request.messages.filter(({ role }) => role === 'tool').length;
      const reply = replies[Math.min(turn, replies.length - 1)];
      return typeof reply === 'function' ? reply({ key }) : reply;
    },
  });
  const url = await mock.start();
  await api.post('/secrets', { name: 'ANTHROPIC_API_KEY', value: key, baseUrl: url });

  const userText = () =>
    requests[0].messages
      .filter(({ role }) => role === 'user')
      .map(({ content }) => content)
      .join('\n');
  return { key, url, requests, userText, [Symbol.asyncDispose]: () => mock.stop() };
}

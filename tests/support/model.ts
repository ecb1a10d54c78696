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
 * in turn: the first to a new conversation, the next after each tool result. `script` is those replies, or
 * a function that chooses them by the prompt and the model.
 */
export async function scriptedModel(api, script) {
  const key = `sk-made-up-${randomUUID()}`;
  const requests = [];
  const userText = (index = 0) =>
    requests
      .at(index)
      .messages.filter(({ role }) => role === 'user')
      .map(({ content }) => content)
      .join('\n');
  const mock = new LLMock({ host: '127.0.0.1', port: 0, auth: { apiKeys: [key] } });
  mock.addFixture({
    match: { predicate: () => true },
    response: async (request) => {
      requests.push(request);
      const replies = Array.isArray(script) ? script : script({ prompt: userText(-1), model: request.model });
      const turn = request.messages.filter(({ role }) => role === 'tool').length;
      const reply = replies[Math.min(turn, replies.length - 1)];
      return typeof reply === 'function' ? reply({ key }) : reply;
    },
  });
  const url = await mock.start();
  await api.post('/secrets', { name: 'ANTHROPIC_API_KEY', value: key, baseUrl: url });

  return { key, url, requests, userText, [Symbol.asyncDispose]: () => mock.stop() };
}

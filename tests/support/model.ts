import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { text } from 'node:stream/consumers';
import { LLMock } from '@copilotkit/aimock';
import { responsesCodec } from './responses-codec';

/** What each reply counts, unless it is given a `usage` of its own. */
export const TOKENS = { input: 1000, output: 50 };

export const tokens = ({ input, output }) => ({
  input_tokens: input,
  output_tokens: output,
  prompt_tokens: input,
  completion_tokens: output,
});

const usage = tokens(TOKENS);

export const say = (content) => ({ content, usage });
export const refusal = (status, message) => ({ status, error: { type: 'api_error', message } });

/** Calls the first of these tools that the agent offers, since each CLI has its own names. */
const useTool =
  (inputs) =>
  ({ tools }) => {
    const name = Object.keys(inputs).find((name) => tools.includes(name));
    if (!name) return refusal(400, `None of ${Object.keys(inputs)} is among the tools: ${tools}`);
    return { toolCalls: [{ name, arguments: JSON.stringify(inputs[name]) }], usage };
  };

export const bash = (command) =>
  useTool({
    Bash: { command },
    bash: { command, description: 'A command' },
    run_shell_command: { command },
    exec_command: { cmd: command },
    exec: `text(await tools.exec_command(${JSON.stringify({ cmd: command })}))`,
  });

/** Reads a file of the checkout with the agent's own tool. Codex has none, so it patches the file. */
export function read(name) {
  const path = `/work/repo/${name}`;
  const patch = `*** Begin Patch\n*** Update File: ${name}\n@@\n-old\n+new\n*** End Patch\n`;
  return useTool({
    Read: { file_path: path },
    read_file: { file_path: path },
    read: { filePath: path },
    view: { path },
    exec: `text(await tools.apply_patch(${JSON.stringify(patch)}))`,
    apply_patch: patch,
  });
}

/** Starts a subagent, and waits for its report. */
export function delegate(prompt) {
  const task = { description: 'A task', prompt };
  const inForeground = { ...task, subagent_type: 'general-purpose', run_in_background: false };
  return ({ tools }) =>
    useTool({
      Agent: inForeground,
      agent: inForeground,
      invoke_agent: { agent_name: 'generalist', prompt },
      task: tools.includes('todowrite')
        ? { ...task, subagent_type: 'general' }
        : { ...task, name: 'helper', agent_type: 'general-purpose' },
    })({ tools });
}

/** A subagent's last words, which Gemini CLI takes through a tool. */
export const report = (response) => (request) =>
  request.tools.includes('complete_task')
    ? useTool({ complete_task: { result: { response } } })(request)
    : say(response);

/** Makes a file of one line in the checkout, with the agent's own editing tool. */
export function write(name, line) {
  const path = `/work/repo/${name}`;
  const content = `${line}\n`;
  const patch = `*** Begin Patch\n*** Add File: ${name}\n+${content}*** End Patch\n`;
  return ({ tools }) =>
    useTool({
      Write: { file_path: path, content },
      write_file: { file_path: path, content },
      write: { filePath: path, content },
      create: { path, file_text: content },
      exec_command: { cmd: `apply_patch <<'EOF'\n${patch}EOF` },
      exec: `text(await tools.apply_patch(${JSON.stringify(patch)}))`,
      apply_patch: tools.includes('todowrite') ? { patchText: patch } : patch,
    })({ tools });
}

/** Claude Code, Codex and Qwen Code take a call to a tool that they offer only after a search. */
export function callMcp(server, tool, input = {}) {
  const name = `mcp__${server}__${tool}`;
  const namespace = `mcp__${server.replaceAll('-', '_')}`;
  const direct = [`mcp_${server}_${tool}`, `${server}_${tool}`, `${server}-${tool}`];
  return ({ tools }) =>
    useTool({
      ...Object.fromEntries(direct.map((name) => [name, input])),
      tool_call: { name, arguments: input },
      exec: `text(await tools.${namespace}__${tool}(${JSON.stringify(input)}))`,
      [tools.includes('exec_command') ? `${namespace}.${tool}` : name]: input,
    })({ tools: [...tools, name, `${namespace}.${tool}`] });
}

const textOf = (messages, role) =>
  messages
    .filter((message) => message.role === role)
    .flatMap(({ content }) => content ?? [])
    .map((part) => part.text ?? part)
    .join('\n');

/** The messages since the model's last answer: in a follow-up, only its own. */
const latest = (messages) =>
  messages.slice(messages.findLastIndex(({ role, tool_calls }) => role === 'assistant' && !tool_calls) + 1);

/**
 * A model on loopback that speaks every provider's API and takes only its own key, which it stores in the
 * workspace as `secret`. It gives the replies in turn: the first to each prompt, the next after each tool
 * result. `script` is those replies, or a function that chooses them by the prompt and the model.
 */
export async function scriptedModel(
  api,
  script,
  { secret = 'ANTHROPIC_API_KEY', key = `sk-made-up-${randomUUID()}` } = {},
) {
  /** In one shape, whatever the API. */
  const requests = [];
  /** As they were sent. */
  const calls = [];

  const mock = new LLMock({ host: '127.0.0.1', port: 0, auth: { apiKeys: [key] } });
  mock.addFixture({
    match: { predicate: () => true },
    response: async (request) => {
      requests.push(request);
      const messages = latest(request.messages);
      const prompt = textOf(messages, 'user');
      const replies = Array.isArray(script) ? script : script({ prompt, model: request.model });
      const turn = messages.filter(({ role }) => role === 'tool').length;
      const reply = replies[Math.min(turn, replies.length - 1)];
      const tools = request.tools?.map((tool) => tool.function.name) ?? [];
      return typeof reply === 'function' ? reply({ key, tools }) : reply;
    },
  });
  const mockUrl = await mock.start();

  const recorder = createServer(async (request, response) => {
    const { method, url: path, headers } = request;
    const body = await text(request).catch(() => '');
    calls.push({ path, headers, body });
    const codec = path.endsWith('/responses') ? responsesCodec : { request: String, reply: String };
    const sent = Buffer.from(codec.request(body));
    forward(
      mockUrl + path,
      { method, headers: { ...headers, 'content-length': sent.length } },
      async (reply) =>
        response
          .writeHead(reply.statusCode, reply.headers)
          .end(codec.reply(await text(reply).catch(() => ''))),
    )
      .on('error', () => response.destroy())
      .end(sent);
  });
  await once(recorder.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${recorder.address().port}`;
  await api.post('/secrets', { name: secret, value: key, baseUrl: url });

  return {
    key,
    url,
    requests,
    calls,
    userText: (index = 0) => textOf(requests.at(index).messages, 'user'),
    [Symbol.asyncDispose]() {
      recorder.close().closeAllConnections();
      return mock.stop();
    },
  };
}

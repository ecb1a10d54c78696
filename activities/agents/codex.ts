import { stringify } from 'smol-toml';
import type { Agent } from './agent';
import { codexStream } from './codex-stream';
import { describeServers, flag, messageHooks } from './settings';

export const codex: Agent = {
  launch({ prompt, model, reasoning, instructions, mcpServers, access, conversation }) {
    const signsIn = access.provider === 'chatgpt';
    const runtree = {
      // Codex knows Azure by this name.
      name: access.cloud === 'azure' ? 'Azure' : 'Runtree',
      base_url: `${access.url}/v1`,
      env_key: 'OPENAI_API_KEY',
      wire_api: 'responses',
    };
    const config = {
      ...(!signsIn && { model_provider: 'runtree', model_providers: { runtree } }),
      ...(reasoning && { model_reasoning_effort: reasoning }),
      ...(instructions && { developer_instructions: instructions }),
      mcp_servers: describeServers(
        mcpServers,
        (command) => ({ command, required: true }),
        ({ url, headers }) => ({ url, http_headers: headers, required: true }),
      ),
      // A call that fails has no PostToolUse.
      hooks: messageHooks('PreToolUse', 'PostToolUse'),
      // A login shell's profile would reset the image's PATH.
      allow_login_shell: false,
      web_search: 'disabled',
      check_for_update_on_startup: false,
      analytics: { enabled: false },
      feedback: { enabled: false },
      features: { api_key_model_discovery: false, plugins: false, apps: false },
    };

    return {
      command: [
        'codex',
        'exec',
        ...(conversation.resume ? ['resume', conversation.id] : []),
        '--json',
        // Its own sandbox cannot start inside ours, and it would report success with nothing done.
        '--dangerously-bypass-approvals-and-sandbox',
        // Otherwise a person would have to approve the hooks above.
        '--dangerously-bypass-hook-trust',
        ...flag('model', model),
        '-',
      ],
      env: { [signsIn ? 'CODEX_ACCESS_TOKEN' : runtree.env_key]: access.key },
      files: { '.codex/config.toml': stringify(config) },
      stdin: prompt,
    };
  },
  statePaths: ['.codex/sessions'],
  reader: codexStream,
};

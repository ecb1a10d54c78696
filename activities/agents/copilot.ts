import { MESSAGE_HOOK } from '../../images/layout';
import type { Agent, LaunchOptions } from './agent';
import { copilotStream } from './copilot-stream';
import {
  describeServers,
  flag,
  inHome,
  Literals,
  literalUrl,
  mapValues,
  MCP_FILE,
  needsResponsesApi,
  sessionFlag,
  withBackgroundRule,
} from './settings';

const HOOK = [{ type: 'command', bash: MESSAGE_HOOK }];
const MESSAGE_HOOKS = { version: 1, hooks: { postToolUse: HOOK, postToolUseFailure: HOOK } };

export const copilot: Agent = {
  launch(options) {
    const { prompt, model, reasoning, instructions, mcpServers, conversation } = options;
    const literals = new Literals();
    const servers = describeServers(
      mcpServers,
      (command) => ({ type: 'local', command, args: [], tools: ['*'] }),
      ({ url, headers }) => ({
        type: 'http',
        url: literalUrl(url),
        headers: mapValues(headers, literals.keep),
        tools: ['*'],
      }),
    );

    return {
      command: [
        'copilot',
        '--output-format=json',
        '--allow-all',
        '--no-ask-user',
        '--no-auto-update',
        '--no-remote-export',
        '--disable-client-telemetry',
        // They would act on GitHub with the subscription's token.
        '--disable-builtin-mcps',
        // The provider runs it, so it would reach hosts that are not allowed.
        '--excluded-tools=web_search',
        `--additional-mcp-config=@${inHome(MCP_FILE)}`,
        sessionFlag(conversation),
        ...flag('model', model),
        ...flag('reasoning-effort', reasoning),
      ],
      env: { ...modelAccess(options), ...literals.env },
      files: {
        [MCP_FILE]: JSON.stringify({ mcpServers: servers }),
        '.copilot/hooks/runtree.json': JSON.stringify(MESSAGE_HOOKS),
        '.copilot/copilot-instructions.md': withBackgroundRule(instructions),
      },
      stdin: prompt,
      awaitsBackground: true,
    };
  },
  statePaths: ['.copilot/session-state'],
  reader: copilotStream,
};

function modelAccess({ model, access: { provider, url, key } }: LaunchOptions): Record<string, string> {
  if (provider === 'github') return { COPILOT_GITHUB_TOKEN: key };
  return {
    COPILOT_OFFLINE: 'true',
    COPILOT_PROVIDER_TYPE: provider,
    COPILOT_PROVIDER_BASE_URL: provider === 'openai' ? `${url}/v1` : url,
    COPILOT_PROVIDER_API_KEY: key,
    ...(needsResponsesApi(model) && { COPILOT_PROVIDER_WIRE_API: 'responses' }),
  };
}

import type { Reasoning } from '../../domain/agent/agent';
import type { Agent, LaunchOptions } from './agent';
import { MESSAGE_PLUGIN } from './opencode-plugin';
import { opencodeStream } from './opencode-stream';
import {
  describeServers,
  flag,
  geminiThinking,
  inHome,
  INSTRUCTIONS_FILE,
  needsResponsesApi,
} from './settings';

/** Its own data folder also holds logs and tools' output. */
const STATE = '.runtree/opencode';

/** Unless opencode finds these files, it downloads its kit for writing plugins at every start. */
const PLUGIN_KIT_IN_PLACE = {
  '.config/opencode/node_modules/.keep': '',
  '.config/opencode/package-lock.json': '{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}',
};

/**
 * opencode hides a tool whose last rule denies everything, and nothing would tell why no work was done. After these
 * rules, which match no call, the tool is offered, and a call of it is refused by name.
 */
const KEEP_OFFERED = Object.fromEntries(
  ['bash*', 'read*', 'edit*'].map((tool) => [tool, { '(no call)': 'allow' }]),
);

export const opencode: Agent = {
  launch(options) {
    const { prompt, reasoning, instructions, mcpServers, access, conversation } = options;
    const model = options.model ?? '';
    const { id, npm, version, effort } = apiOf(options);
    const config = {
      enabled_providers: [id],
      provider: {
        [id]: {
          npm,
          options: { baseURL: access.url + version, apiKey: access.key },
          models: {
            [model]: reasoning ? { reasoning: true, variants: { [reasoning]: effort(reasoning) } } : {},
          },
        },
      },
      instructions: instructions ? [inHome(INSTRUCTIONS_FILE)] : [],
      mcp: describeServers(
        mcpServers,
        (command) => ({ type: 'local', command: [command] }),
        ({ url, headers }) => ({ type: 'remote', url, headers, oauth: false }),
      ),
      // A repository's default may be an opencode agent that only plans.
      default_agent: 'build',
      agent: { build: { disable: false, permission: KEEP_OFFERED } },
      share: 'disabled',
      // Otherwise the CLI copies the checkout at each step, for an undo that nobody is there to use.
      snapshot: false,
    };

    return {
      command: [
        'opencode',
        'run',
        '--format=json',
        '--thinking',
        '--auto',
        // Without a title, it pays a model to write one.
        '--title=Runtree',
        `--model=${id}/${model}`,
        ...flag('variant', reasoning),
        ...flag('session', conversation.resume ? conversation.id : null),
      ],
      env: {
        // This outranks the repository's settings. The escape hides users' text from its {env:…} and {file:…}.
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config).replace(/\{(?=env:|file:)/g, '\\u007b'),
        OPENCODE_DISABLE_AUTOUPDATE: '1',
        OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
        OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
        OPENCODE_DISABLE_MODELS_FETCH: '1',
        OPENCODE_DB: inHome(`${STATE}/opencode.db`),
      },
      files: {
        ...PLUGIN_KIT_IN_PLACE,
        '.config/opencode/plugins/runtree.js': MESSAGE_PLUGIN,
        [`${STATE}/.keep`]: '',
        ...(instructions && { [INSTRUCTIONS_FILE]: instructions }),
      },
      stdin: prompt,
      // The CLI adds a $schema to these files.
      rewrites: ['opencode', '.opencode/opencode'].flatMap((name) => [`${name}.json`, `${name}.jsonc`]),
      installs: { name: '@opencode-ai/plugin', folder: '.opencode' },
    };
  },
  statePaths: [STATE],
  reader: opencodeStream,
};

interface Api {
  /** Under a maker's own id, opencode knows its models' limits. */
  id: string;
  npm: string;
  version: string;
  effort: (level: Reasoning) => object;
}

function apiOf({ model, access }: LaunchOptions): Api {
  switch (access.provider) {
    case 'anthropic':
      return { id: 'anthropic', npm: '@ai-sdk/anthropic', version: '/v1', effort: (effort) => ({ effort }) };
    case 'google': {
      const effort = (level: Reasoning): object => ({ thinkingConfig: geminiThinking(model, level) });
      return { id: 'google', npm: '@ai-sdk/google', version: '/v1beta', effort };
    }
    default: {
      const id = needsResponsesApi(model) ? 'openai' : 'openai-compatible';
      return { id, npm: `@ai-sdk/${id}`, version: '/v1', effort: (reasoningEffort) => ({ reasoningEffort }) };
    }
  }
}

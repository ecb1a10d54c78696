// Written from OpenClaude's documentation. Its licence keeps the CLI itself out of the tests.
import { AGENTS } from '../../domain/agent/agent';
import type { Agent } from './agent';
import { CLAUDE_DIALECT, claudeLike } from './claude';
import { claudeStream } from './claude-stream';

export const openclaude: Agent = {
  launch: (options) =>
    claudeLike({ program: 'openclaude', afterTools: ['PostToolUse', 'PostToolUseFailure'] }, options, {
      CLAUDE_CODE_USE_OPENAI: '1',
      OPENAI_BASE_URL: `${options.access.url}/v1`,
      OPENAI_API_KEY: options.access.key,
      OPENAI_MODEL: options.model ?? '',
      // Its launcher would start it again with a heap larger than the sandbox.
      OPENCLAUDE_DISABLE_HEAP_RELAUNCH: '1',
    }),
  statePaths: ['.openclaude/projects'],
  reader: () =>
    claudeStream({
      ...CLAUDE_DIALECT,
      label: AGENTS.openclaude.label,
      settingsFile: '.openclaude/settings.json',
    }),
};

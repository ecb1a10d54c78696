import type { AgentName } from '../../domain/agent/agent';
import type { Agent } from './agent';
import { claude } from './claude';
import { codex } from './codex';
import { copilot } from './copilot';
import { gemini } from './gemini';
import { openclaude } from './openclaude';
import { opencode } from './opencode';
import { qwen } from './qwen';

export const agents: Record<Exclude<AgentName, 'command'>, Agent> = {
  claude,
  codex,
  qwen,
  opencode,
  copilot,
  gemini,
  openclaude,
};

import { z } from 'zod';
import { Budget } from '../usage/budget';
import { Id } from '../common/shapes';
import { Limits, MAX_ATTACHMENTS, MAX_PROMPT_BYTES } from '../sandbox/limits';
import { RefName } from '../project/project';
import { ModelName } from './model-name';
import type { Provider } from './provider';
import { document } from '../common/text';

export const AgentName = z.enum([
  'claude',
  'codex',
  'qwen',
  'opencode',
  'copilot',
  'gemini',
  'openclaude',
  'command',
]);
export type AgentName = z.infer<typeof AgentName>;

export const Reasoning = z.enum(['low', 'medium', 'high', 'xhigh', 'max']);
export type Reasoning = z.infer<typeof Reasoning>;

export interface AgentTraits {
  label: string;
  /** The first is its default. */
  providers: Provider[];
  reasoning: Reasoning[];
  needsModel?: boolean;
  /** A CLI's own default can be too new to have a price, and no budget in dollars would let it start. */
  defaultModel?: string;
}

const LEVELS: Reasoning[] = ['low', 'medium', 'high'];

export const AGENTS: Record<AgentName, AgentTraits> = {
  claude: {
    label: 'Claude Code',
    providers: ['anthropic'],
    reasoning: Reasoning.options,
    defaultModel: 'claude-opus-5-5',
  },
  codex: {
    label: 'Codex',
    providers: ['openai', 'chatgpt'],
    reasoning: Reasoning.options,
    defaultModel: 'gpt-6-astra',
  },
  qwen: { label: 'Qwen Code', providers: ['openai'], reasoning: LEVELS, needsModel: true },
  opencode: {
    label: 'opencode',
    providers: ['openai', 'anthropic', 'google'],
    reasoning: LEVELS,
    needsModel: true,
  },
  copilot: {
    label: 'Copilot CLI',
    providers: ['openai', 'anthropic', 'github'],
    reasoning: Reasoning.options,
    needsModel: true,
  },
  gemini: {
    label: 'Gemini CLI',
    providers: ['google'],
    reasoning: LEVELS,
    defaultModel: 'gemini-3.1-pro-preview',
  },
  openclaude: { label: 'OpenClaude', providers: ['openai'], reasoning: LEVELS, needsModel: true },
  command: { label: 'Shell command', providers: [], reasoning: [] },
};

/** What an agent is asked to do, and with what. A task holds these, a run freezes them, a replay overrides them. */
export const AgentSettings = z.strictObject({
  prompt: document(MAX_PROMPT_BYTES).regex(/\S/, 'must not be empty'),
  agent: AgentName,
  model: ModelName.nullable(),
  reasoning: Reasoning.nullable(),
  limits: Limits.partial(),
  budget: Budget,
  attachmentIds: z.array(Id).max(MAX_ATTACHMENTS, `must list at most ${MAX_ATTACHMENTS} attachments`),
  ref: RefName.nullable().describe(
    "A branch, tag or full commit id to start from, instead of the project's base",
  ),
  snapshotId: Id.nullable().describe('An uploaded checkout to start from, instead of the remote'),
});
export type AgentSettings = z.infer<typeof AgentSettings>;

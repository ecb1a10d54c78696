import { z } from 'zod';
import { Id } from './common';
import { Limits, MAX_ATTACHMENTS, MAX_PROMPT_BYTES } from './limits';
import { RefName } from './project';
import { invalid } from './refusal';
import { document } from './text';

export const AgentName = z.enum(['claude', 'command']);
export type AgentName = z.infer<typeof AgentName>;

export const Reasoning = z.enum(['low', 'medium', 'high', 'xhigh', 'max']);

/** What an agent is asked to do, and with what. A task holds these, a run freezes them, a replay overrides them. */
export const AgentSettings = z.strictObject({
  prompt: document(MAX_PROMPT_BYTES).regex(/\S/, 'must not be empty'),
  agent: AgentName,
  model: z
    .string()
    .regex(/^\w[\w.:/@[\]-]{0,199}$/, 'must be a model name, like claude-sonnet-4-6')
    .nullable(),
  reasoning: Reasoning.nullable(),
  limits: Limits.partial(),
  attachmentIds: z.array(Id).max(MAX_ATTACHMENTS, `must list at most ${MAX_ATTACHMENTS} attachments`),
  ref: RefName.nullable().describe(
    "A branch, tag or full commit id to start from, instead of the project's base",
  ),
  snapshotId: Id.nullable().describe('An uploaded checkout to start from, instead of the remote'),
});
export type AgentSettings = z.infer<typeof AgentSettings>;

/** A setting that cannot be honoured is refused, never ignored. */
export function checkAgentSettings(settings: AgentSettings): void {
  for (const field of ['model', 'reasoning'] as const) {
    if (settings.agent === 'command' && settings[field] !== null) {
      throw invalid(field, 'the command agent uses no model; set this to null');
    }
  }
  if (settings.ref !== null && settings.snapshotId !== null) {
    throw invalid(
      'ref',
      'a run starts from a ref or from a snapshot, not both; set ref or snapshotId to null',
    );
  }
}

// What each CLI runs between tool calls. It prints the waiting messages, and the CLI adds them to its conversation.
import { json } from 'node:stream/consumers';
import { askRunner } from './socket';

interface HookInput {
  /** Copilot and opencode give none. */
  hook_event_name?: string;
  agent_id?: string;
  agentId?: string;
  error?: string;
  tool_name?: string;
  tool_response?: { error?: { message: string } };
}

export async function runHook(): Promise<void> {
  const input = (await json(process.stdin)) as HookInput;
  const inSubagent = Boolean(input.agent_id ?? input.agentId);
  // Gemini CLI does not say whether a subagent made the call, so the runner must tell by the tool.
  const tool = input.hook_event_name === 'AfterTool' ? input.tool_name : undefined;
  // What Copilot is told after a failed call is not saved with its conversation.
  const isSaved = Boolean(input.hook_event_name) || input.error === undefined;
  const reply = await askRunner({ action: 'take-messages', inSubagent, tool, isSaved });
  if (reply?.text) console.log(JSON.stringify(outputFor(input, reply.text)));
}

function outputFor({ hook_event_name: hookEventName, tool_response }: HookInput, text: string): object {
  if (!hookEventName) return { additionalContext: text };
  // Of a call that has failed, Gemini CLI passes on only the error.
  const error = hookEventName === 'AfterTool' && tool_response?.error;
  if (error) return { decision: 'deny', reason: `${error.message}\n\n${text}` };
  return { hookSpecificOutput: { hookEventName, additionalContext: text } };
}

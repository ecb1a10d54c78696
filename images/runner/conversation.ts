// An agent's own files about its conversation, which a follow-up needs in another container.
import { spawnSync } from 'node:child_process';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from '../../domain/sandbox/sandbox';
import { AGENT_HOME, CONVERSATION_FILE, EARLIER_CONVERSATION } from '../layout';

export function restoreConversation(): boolean {
  return tar('-xzf', EARLIER_CONVERSATION);
}

export function discardConversation({ statePaths }: Job): void {
  for (const path of statePaths) rmSync(join(AGENT_HOME, path), { recursive: true, force: true });
}

export function saveConversation({ statePaths }: Job): void {
  const present = statePaths.filter((path) => existsSync(join(AGENT_HOME, path)));
  const draft = `${CONVERSATION_FILE}.part`;
  if (present.length > 0 && tar('-czf', draft, '--', ...present)) renameSync(draft, CONVERSATION_FILE);
}

function tar(...args: string[]): boolean {
  return spawnSync('tar', args, { cwd: AGENT_HOME, stdio: 'ignore' }).status === 0;
}

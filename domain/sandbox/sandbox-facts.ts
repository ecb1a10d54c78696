import type { EventDraft } from '../run/event';
import { AgentReport, type Evidence } from '../run/verdict';
import type { DiskStop } from './disk-space';
import { RunnerExit } from './sandbox';

/** What the worker has learnt of a run's sandbox, and needs later. The API never shows it. */
export interface SandboxFacts extends Pick<Evidence, 'result' | 'runnerExit'> {
  /** The id by which a follow-up continues the agent's conversation. */
  sessionId?: string;
  /** The runner did not keep the time limit, so the worker killed the container. */
  killedAsOverdue?: true;
  /** The runner did not stop a run that took too much of the disk, so the worker did. */
  stoppedForDisk?: DiskStop;
  /** A worker has taken on the shell's terminal. */
  hasTerminal?: true;
}

/** The id comes from the sandbox, and ends up on a later run's command line. */
const SESSION_ID = /^[a-z\d][\w-]{0,99}$/i;

/** Give it a sanitized event, so that the facts are redacted too. */
export function factsIn({ type, text, data }: EventDraft): SandboxFacts {
  if (type === 'result') return { result: { ...AgentReport.parse(data), text } };
  if (type === 'exit') return { runnerExit: { ...RunnerExit.parse(data), detail: text } };
  const sessionId = data?.sessionId;
  return typeof sessionId === 'string' && SESSION_ID.test(sessionId) ? { sessionId } : {};
}

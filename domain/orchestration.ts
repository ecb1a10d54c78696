// What Temporal's clients, workflows and activities agree on. Runs in flight depend on these names.

export const AGENT_RUN_WORKFLOW = 'agentRun';

/** Carries nothing: the workflow reads from Postgres why it was woken. */
export const WAKE_SIGNAL = 'wake';

/** The type of the activity failure that carries a run's `Failure` as its first detail. */
export const RUN_FAULT = 'RunFault';

export interface RunRef {
  runId: string;
}

/** Named after the install, so that several can share one Temporal namespace. */
export function controlQueue(installId: string): string {
  return `runtree-${installId}`;
}

export function engineQueue(installId: string, engine: string): string {
  return `${controlQueue(installId)}-engine-${engine}`;
}

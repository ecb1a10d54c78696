import type { SandboxRun } from '../domain/run/stored';
import type { Turn } from '../domain/run/turn';
import type { Redact } from '../domain/secret/redaction';
import type { Services } from '../operations/services';
import type { Engine } from './containers/engine';
import type { Gateway } from './containers/gateway';
import { Sandbox } from './containers/sandbox';

/** What a worker has: the shared services, and the Docker engine that it serves. */
export interface WorkerContext extends Services {
  engine: Engine;
  gateway: Gateway;
}

/** The same, for one step that works on a run's sandbox. */
export interface RunContext extends WorkerContext {
  run: SandboxRun;
  redact: Redact;
  signal: AbortSignal;
}

export function sandboxOf(context: WorkerContext, turn: Turn): Sandbox {
  return new Sandbox(context, turn);
}

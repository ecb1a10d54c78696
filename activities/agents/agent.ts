import type { EventDraft } from '../../domain/event';
import type { RunSpec } from '../../domain/run';
import type { Launch } from '../../domain/sandbox';

/** A model's API, as the gateway must know it. */
export interface Provider {
  /** The workspace secret that holds the key. */
  secret: string;
  baseUrl: string;
  keyHeader: string;
  /** The only routes that a run's token opens. */
  paths: string[];
}

export interface GatewayAccess {
  modelUrl: string;
  token: string;
}

/** Everything that is particular to one agent CLI. */
export interface Agent {
  provider?: Provider;
  /** The text that the agent is given. `attachments` are paths in the sandbox. */
  prompt(spec: RunSpec, attachments: string[]): string;
  launch(spec: RunSpec, gateway: GatewayAccess): Launch;
  /** Turns one line of output into events. It keeps no state and never throws. */
  read(stream: 'stdout' | 'stderr', line: string): EventDraft[];
}

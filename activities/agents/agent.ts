import type { EventDraft } from '../../domain/event';
import type { Launch } from '../../domain/sandbox';
import type { SandboxSpec } from '../../domain/spec';
import type { Brief } from './briefing';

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
  /** The text that the agent is given. */
  prompt(brief: Brief): string;
  launch(spec: SandboxSpec, gateway: GatewayAccess): Launch;
  /** Turns one line of output into events. It keeps no state and never throws. */
  read(stream: 'stdout' | 'stderr', line: string): EventDraft[];
}

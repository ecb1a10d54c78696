import type { Reasoning } from '../../domain/agent/agent';
import type { Cloud } from '../../domain/agent/cloud';
import type { EventDraft } from '../../domain/run/event';
import type { Provider } from '../../domain/agent/provider';
import type { Launch } from '../../domain/sandbox/sandbox';

export interface ModelAccess {
  provider: Provider;
  /** The gateway, standing in for the provider's origin. A route's version, such as `/v1`, comes after it. */
  url: string;
  /** The run's token. For a subscription that the agent signs in to, it is the real one. */
  key: string;
  /** The real key is a Claude subscription's, which a client presents in another way. */
  subscription: boolean;
  /** The cloud that serves the provider's models. The CLI is told, since each cloud takes other fields and flags. */
  cloud?: Cloud;
}

/** A local server is one program that takes no arguments and sets its own variables. */
export type McpConnection = { command: string } | { url: string; headers: Record<string, string> };

export interface LaunchOptions {
  prompt: string;
  model: string | null;
  reasoning: Reasoning | null;
  instructions: string | null;
  mcpServers: Record<string, McpConnection>;
  access: ModelAccess;
  /** A new conversation's id is a UUID, for a CLI that must be given one. */
  conversation: { id: string; resume: boolean };
}

/** Reads one process's stdout. The same lines always give the same events, and it never throws. */
export interface StreamReader {
  read(line: string): EventDraft[];
  /** What it has held back, once the process has ended. */
  end(): EventDraft[];
}

/** Everything that is particular to one agent CLI. */
export interface Agent {
  launch(options: LaunchOptions): Launch;
  /** Where it keeps conversations, below its home. */
  statePaths: string[];
  /** One of its events must carry the conversation's id as `data.sessionId`, unless the CLI is given the id. */
  reader(): StreamReader;
}

// What the worker and the gateway tell each other.
import type { Allowance } from '../usage/allowance';
import type { Budget, Price, Usage } from '../usage/budget';
import type { FailureCode } from '../run/failure';
import type { HostPolicy } from './hosts';
import { parseJson } from '../common/json';
import type { Cloud, CloudAccount } from '../agent/cloud';
import type { MeteredProvider } from '../agent/provider';
import type { ProxySettings } from './proxy';

/** What a run's token is good for. */
export interface Grant extends HostPolicy {
  tokenHash: string;
  model?: ModelGrant;
  projectId: string;
  setupCache?: SetupCacheGrant;
  network?: Network;
}

/** How the gateway reaches other machines. */
export interface Network {
  proxies?: ProxySettings;
  /** The name of the user's machine, where the gateway does not share its loopback. */
  machineHost?: string;
}

export interface SetupCacheGrant {
  /** The keys that the run may restore. It may write the first, until its setup is over. */
  keys: [string, ...string[]];
  /** In hex. The results are encrypted with it. A grant from release 0.1 has none, and gets no use of the cache. */
  cipherKey?: string;
  /** For the whole cache. */
  maxBytes: number;
}

export interface ModelGrant {
  provider: MeteredProvider;
  apiRoot: string;
  secret: string;
  key: string;
  /** Where the key is a cloud credential. */
  cloud?: CloudAccount;
  /** The model that a person chose for the run. */
  runsModel?: string;
  retrySeconds: number;
  /** The key is an organisation's, or its calls count against an organisation's budget. */
  isPricedByOwner?: boolean;
  prices: Record<string, Price>;
  budget: Budget;
  /** By the run's earlier turns. */
  spentBefore?: { usd: number; tokens: number };
  /** The run's first allowance. The worker writes later ones to a file of their own. */
  allowance: Allowance | null;
}

export interface MeteredCall {
  model: string;
  usage: Usage;
  costUsd: number | null;
  /** The provider gave no count, as when a reply is cut off. */
  estimated: boolean;
  cloud?: Cloud;
  /** When the try was sent to the provider. A gateway from release 0.1 notes none of these three. */
  startedAt?: string;
  /** As the provider's reply names it. */
  responseModel?: string;
  /** Of `usage.inputTokens`, those that were written to the cache. */
  cacheWriteTokens?: number;
}

/** The gateway's decision that a run cannot go on. */
export interface Halt {
  code: FailureCode;
  cause: string;
  nextStep?: string;
  /** When the provider said that its limit ends. */
  retryAt?: string;
}

export type JournalNote =
  | ({ kind: 'call'; id?: string } & MeteredCall)
  /** A try that ended before any of its answer reached the agent. */
  | {
      kind: 'failed';
      model: string;
      cloud?: Cloud;
      startedAt: string;
      status: number | null;
      code: FailureCode;
    }
  | { kind: 'retry'; status: number | null; text: string }
  /** `rule` would allow the host, if it was a host that was refused. */
  | { kind: 'refused'; rule?: string; text: string }
  | ({ kind: 'halt' } & Halt);

export type JournalEntry = JournalNote & { at: string };

/** Each entry begins with a newline, so one that a crash cut short spoils no other. */
export function parseJournal(text: string): JournalEntry[] {
  return text.split('\n').flatMap((line) => (parseJson(line) as JournalEntry | undefined) ?? []);
}

/** The runner polls this, to learn whether the agent has called its model and whether the gateway has stopped it. */
export interface ModelStatus {
  halted: boolean;
  modelCalled: boolean;
}

/** A worker's request for one of the gateway's files, for the names in a folder, or for the space on its disk. */
export type FileRequest =
  | { action: 'read' | 'list' | 'remove' | 'space'; path: string }
  | { action: 'write'; path: string; content: string };

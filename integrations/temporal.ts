import {
  Client,
  Connection,
  isGrpcServiceError,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
} from '@temporalio/client';
import type { ProxyConfig } from '@temporalio/worker';
import { type RunToStart, SEARCH_ATTRIBUTES, startOptions, WAKE_SIGNAL } from '../domain/run/orchestration';
import { authorityOf, type Proxy, proxyFor } from '../domain/network/proxy';
import { messageOf } from '../domain/common/text';
import type { TemporalAccess } from '../server/settings';
import { PROXY_SETTINGS } from './proxy';
import { TemporalSchedules } from './temporal-schedules';

const KEYWORD_TYPE = 2;
const GRPC_INVALID_ARGUMENT = 3;
const GRPC_ALREADY_EXISTS = 6;
const CALL_TIMEOUT_MS = 3000;
const LIST_PAGE_SIZE = 1000;

export interface TemporalOptions {
  address: string;
  namespace: string;
  taskQueue: string;
  access: TemporalAccess;
}

type ConnectionOptions = TemporalAccess & {
  address: string;
  metadata: Record<string, string>;
  proxy?: ProxyConfig;
};

/** Runs' workflows, by run id. Every call is safe to repeat, and gives up quickly. */
export class Temporal {
  readonly schedules: TemporalSchedules;
  readonly #connection: Connection;
  readonly #client: Client;
  readonly #proxy?: Proxy;

  constructor(readonly options: TemporalOptions) {
    // A server without TLS is on this machine or network, such as the one that `runtree up` or Compose starts.
    this.#proxy = options.access.tls
      ? proxyFor(PROXY_SETTINGS, new URL(`https://${options.address}`))
      : undefined;
    const { proxy, address, ...connectionOptions } = this.connectionOptions;
    this.#connection = Connection.lazy({
      ...connectionOptions,
      address: proxy?.targetHost ?? address,
      channelArgs: {
        // gRPC's own backoff grows to two minutes, long after a restarted server is back.
        'grpc.initial_reconnect_backoff_ms': 200,
        'grpc.max_reconnect_backoff_ms': 1000,
        // gRPC's own reading of the proxy variables would send even loopback calls to the proxy.
        'grpc.enable_http_proxy': 0,
        ...(proxy && tunnelTo(address, proxy)),
      },
    });
    this.#client = new Client({ connection: this.#connection, namespace: options.namespace });
    this.schedules = new TemporalSchedules(this.#client.schedule, options.taskQueue, (call) =>
      this.#call(call),
    );
  }

  /** Also for a worker's own connection. Temporal Cloud routes a call with an API key by that header. */
  get connectionOptions(): ConnectionOptions {
    const { address, namespace, access } = this.options;
    const proxy: ProxyConfig | undefined = this.#proxy && {
      type: 'http-connect',
      targetHost: authorityOf(this.#proxy),
      basicAuth: this.#proxy.login,
    };
    return { address, ...access, proxy, metadata: { 'temporal-namespace': namespace } };
  }

  async start(run: RunToStart): Promise<void> {
    const options = { ...startOptions(run), taskQueue: this.options.taskQueue };
    const starting = this.#call(() => this.#client.workflow.start(run.executor, options));
    await starting.catch(except(WorkflowExecutionAlreadyStartedError));
  }

  async wake(runId: string): Promise<void> {
    await this.#ifExists(runId, (workflow) => workflow.signal(WAKE_SIGNAL));
  }

  async cancel(runId: string): Promise<void> {
    await this.#ifExists(runId, (workflow) => workflow.cancel());
  }

  async terminate(runId: string, reason: string): Promise<void> {
    await this.#ifExists(runId, (workflow) => workflow.terminate(reason));
  }

  async stateOf(runId: string): Promise<'missing' | 'open' | 'closed'> {
    const described = await this.#ifExists(runId, (workflow) => workflow.describe());
    if (!described) return 'missing';
    return described.closeTime ? 'closed' : 'open';
  }

  /** The ids of this install's open workflows, by Temporal's visibility store, which may lag. */
  async listOpen(): Promise<Set<string>> {
    const { namespace, taskQueue } = this.options;
    const query = `TaskQueue = "${taskQueue}" AND ExecutionStatus = "Running"`;
    const ids = new Set<string>();
    let nextPageToken: Uint8Array | undefined;
    do {
      const request = { namespace, query, pageSize: LIST_PAGE_SIZE, nextPageToken };
      const page = await this.#call(() => this.#connection.workflowService.listWorkflowExecutions(request));
      for (const { execution } of page.executions) ids.add(execution?.workflowId ?? '');
      nextPageToken = page.nextPageToken;
    } while (nextPageToken.length > 0);
    return ids;
  }

  async answers(): Promise<boolean> {
    const { namespace } = this.options;
    return this.#call(() => this.#connection.workflowService.describeNamespace({ namespace })).then(
      () => true,
      () => false,
    );
  }

  /** Temporal Cloud lets no client list or add them, so a query is what shows that they are there. */
  async registerSearchAttributes(): Promise<void> {
    const { namespace } = this.options;
    const names = Object.values(SEARCH_ATTRIBUTES);
    for (const name of names) {
      if (await this.#knowsAttribute(name)) continue;
      const request = { namespace, searchAttributes: { [name]: KEYWORD_TYPE } };
      await this.#connection.operatorService.addSearchAttributes(request).catch((error: unknown) => {
        if (hasCode(error, GRPC_ALREADY_EXISTS)) return;
        throw new Error(
          `Give the Temporal namespace ${namespace} the Keyword search attributes ${names.join(', ')}. Runtree could not: ${messageOf(error)}`,
          { cause: error },
        );
      });
    }
  }

  async #knowsAttribute(name: string): Promise<boolean> {
    const request = { namespace: this.options.namespace, query: `${name} = "none"`, pageSize: 1 };
    try {
      await this.#call(() => this.#connection.workflowService.listWorkflowExecutions(request));
      return true;
    } catch (error) {
      if (hasCode(error, GRPC_INVALID_ARGUMENT)) return false;
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.#connection.close();
  }

  #ifExists<Result>(
    runId: string,
    call: (run: WorkflowHandle) => Promise<Result>,
  ): Promise<Result | undefined> {
    return this.#call(() => call(this.#client.workflow.getHandle(runId))).catch(
      except(WorkflowNotFoundError),
    );
  }

  #call<Result>(call: () => Promise<Result>): Promise<Result> {
    return this.#connection.withDeadline(Date.now() + CALL_TIMEOUT_MS, call);
  }
}

/** The arguments of a gRPC channel whose address is the proxy's. */
function tunnelTo(address: string, { basicAuth }: ProxyConfig): Record<string, string> {
  return {
    'grpc.http_connect_target': `dns:${address}`,
    'grpc.default_authority': address,
    ...(basicAuth && { 'grpc.http_connect_creds': `${basicAuth.username}:${basicAuth.password}` }),
  };
}

function except(expected: new (...args: never[]) => Error): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof expected)) throw error;
    return undefined;
  };
}

function hasCode(error: unknown, code: number): boolean {
  return isGrpcServiceError(error) && error.code.valueOf() === code;
}

import type { IncomingHttpHeaders } from 'node:http';
import type { Run } from '../../domain/run/run';
import type { NewDelivery, Declined, Interpretation, Plan } from '../../domain/trigger/delivery';
import type { TriggerDefinition } from '../../domain/trigger/trigger';
import type { StoredDelivery } from '../../store/deliveries';
import type { StoredTrigger } from '../../store/triggers';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';

export interface HookRequest {
  headers: IncomingHttpHeaders;
  query: Record<string, unknown>;
  body: Buffer;
}

/** What a delivery is to start on one project. */
export interface ProjectStart<Name extends TriggerDefinition['kind']> {
  trigger: StoredTrigger<Name>;
  requester: Requester;
  plan: Plan;
  projectId: string;
}

/** What sets one kind of trigger apart. Storing, filtering, starting and logging are the same for all. */
export interface Kind<Name extends TriggerDefinition['kind'] = TriggerDefinition['kind']> {
  /** For a kind that is called at /hooks/:triggerId. */
  hook?: {
    maxBytes: number;
    /** Refuses a request that does not prove the secret as `unauthenticated`. */
    receive(request: HookRequest, secret: string): NewDelivery;
    /** For what Runtree itself learns from a delivery, whether or not the trigger starts work on it. */
    learn?(services: Services, trigger: StoredTrigger, delivery: NewDelivery): Promise<void>;
  };
  /** A task gets these if its trigger maps no inputs. A workflow gets those that it declares. */
  defaultInputs?: Record<string, string>;
  /** Refuses to save a trigger that could not work. */
  check?(
    services: Services,
    trigger: Extract<TriggerDefinition, { kind: Name }> & { workspaceId: string },
    projectIds: string[],
  ): Promise<void> | void;
  /** Tests the sign-in to the trigger's server, before saving. Returns a new cursor if one is needed. */
  connect?(
    trigger: Extract<TriggerDefinition, { kind: Name }> & { mayReachPrivate?: boolean },
    secret: string | undefined,
    before: StoredTrigger<Name> | undefined,
  ): Promise<unknown>;
  /** What a stored delivery means. A `Refusal` fails it; after any other error it is tried again later. */
  interpret(
    services: Services,
    trigger: StoredTrigger<Name>,
    delivery: StoredDelivery,
    projectIds: string[],
  ): Promise<Interpretation | Declined> | Interpretation | Declined;
  /** Replaces or wraps `startAsUsual`, which starts the task or workflow on one project. */
  start?(
    services: Services,
    firing: ProjectStart<Name>,
    startAsUsual: () => Promise<Run>,
  ): Promise<Run | Declined>;
}

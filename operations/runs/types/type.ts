import { Failure, failure } from '../../../domain/run/failure';
import type { Wait } from '../../../domain/run/orchestration';
import type { RunEnd, SpecOf, StoredRun, TypeName } from '../../../domain/run/stored';
import type { ContainerExit } from '../../../domain/sandbox/sandbox';
import type { Node } from '../../../domain/workflow/definition';
import type { NodeContext, ResolvedNode } from '../../../domain/workflow/node-settings';
import type { Trail } from '../../../domain/workflow/trail';
import type { Db } from '../../../store/database';
import type { Services } from '../../services';

/** What the engine asks of each type of run. */
export interface RunType<Type extends TypeName> {
  /** Works out the settings of a node as it is entered. Undefined if the node is of another type. */
  enter(node: Node, context: NodeContext): ResolvedNode<SpecOf<Type>> | undefined;
  /** Is called with the tree's lock held, as the run begins and each time that it is woken. */
  settle(run: StoredRun<Type>, tx: Db): Settlement | Promise<Settlement>;
  /** Whether a cancelled run ends at once, or first has a container or children to stop. */
  cancel(run: StoredRun<Type>): 'at once' | 'once stopped';
  /** A run that holds a slot works in a container, and ends by `judge`. */
  holdsSlot: boolean;
  /** The status that the run has until it is settled. */
  status: 'running' | 'waiting';

  /** Its own step in operations/runs/advance.ts makes them, and ends it. */
  hasChildren?: true;
  /** The answer is known on entry, so a Temporal workflow would only cost time. */
  settlesOnEntry?: true;
  /** Whether the run makes a commit of its own. By default it leaves the one that it was given. */
  makesCommit?(spec: SpecOf<Type>): boolean;
  /** How the run ends, given what became of its container. */
  judge?(run: StoredRun<Type>, tx: Db, observed: RunObservation): Promise<Judgement>;
  /** What the run's end adds to the trail. By default, that the node passed or failed on the commit. */
  extendTrail?(trail: Trail, run: StoredRun<Type>, end: RunEnd & { commit: string }): Trail;
}

/** With `publish`, the run's work is published before the run ends. */
export type Judgement = RunEnd & { publish?: boolean };

/** Is called after the lock has been released, so it may ask an outside service. */
export type OutsideCall = (services: Services, signal: AbortSignal) => Promise<RunEnd | Wait>;

export type Settlement = Judgement | Wait | OutsideCall;

/** What a run's Temporal workflow saw. */
export interface RunObservation {
  /** The turn whose container it saw. */
  turn?: number;
  exit?: ContainerExit;
  failure?: Failure;
  cancelled?: boolean;
}

export function failureIn({ failure: seen }: RunObservation): Failure {
  return seen ?? failure('internal_error', 'The run ended without a verdict');
}

/** The defaults of a type that has neither a container nor children. */
export const STEP = { cancel: () => 'at once' as const, holdsSlot: false, status: 'waiting' } as const;

/** The defaults of a type that its children end. */
export const PARENT: Pick<RunType<TypeName>, 'hasChildren' | 'cancel' | 'holdsSlot' | 'status'> & {
  settle: () => Wait;
} = {
  hasChildren: true,
  settle: () => ({ waitMs: null }),
  cancel: ({ status }) => (status === 'queued' ? 'at once' : 'once stopped'),
  holdsSlot: false,
  status: 'running',
};

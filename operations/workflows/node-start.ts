import { candidatesOf } from '../../domain/run/candidates';
import { RunInput } from '../../domain/run/run';
import { SandboxSpec } from '../../domain/run/spec';
import {
  asNode,
  commitLeftBy,
  type GroupRun,
  type NodeRun,
  type StoredRun,
  trailLeftBy,
} from '../../domain/run/stored';
import { hasBranches, PICK } from '../../domain/workflow/definition';
import type { NodeContext } from '../../domain/workflow/node-settings';
import type { Entry } from '../../domain/workflow/routing';
import type { Trail } from '../../domain/workflow/trail';
import { loadNodes } from '../../store/children';
import type { Db } from '../../store/database';
import { loadFirstAttempt } from '../../store/runs';
import { inherit } from '../runs/successor';
import { feedbackFrom } from './feedback';

/** The branches merged so far, and the one that clashes with them. */
export interface Clash {
  commit: string;
  merge: NonNullable<SandboxSpec['merge']>;
}

/** What a node is handed as it is entered. */
export interface NodeStart extends Pick<NodeContext, 'merge' | 'candidates'> {
  baseCommit: string;
  trail: Trail;
  input: RunInput;
  followUpOfRunId?: string | null;
  /** The failed try whose settings this one takes over. */
  repeats?: StoredRun;
}

export async function startOf(
  db: Db,
  group: GroupRun,
  { node, retry, after, hasEarlierWork, start: own }: Entry,
  clash?: Clash,
): Promise<NodeStart> {
  const followed = await loadNodes(db, after);
  const [previous] = followed;
  if (previous && retry > 0) return startOfRetry(asNode(await loadFirstAttempt(db, previous)));
  if (previous && !hasBranches(group.spec.node)) {
    const feedback = isPassedRecheck(previous) ? previous.input.feedback : await feedbackFrom(db, previous);
    const input = { feedback, ...(hasEarlierWork && { hasEarlierWork }) };
    return { baseCommit: commitLeftBy(previous), trail: trailLeftBy(previous), input };
  }

  const { items, workflow } = group.spec;
  const { baseCommit = group.baseCommit, ...handed } = own ?? {};
  const start = {
    baseCommit,
    // The names of a used workflow's nodes are its own.
    trail: workflow ? { ...group.trail, verdicts: [] } : group.trail,
    input: { feedback: group.input.feedback, ...handed },
  };
  if (clash) return { ...start, baseCommit: clash.commit, input: {}, merge: clash.merge };
  if (previous && node.name === PICK) return { ...start, input: {}, candidates: candidatesOf(followed) };
  return items ? { ...start, input: { ...start.input, item: items[Number(node.name)] } } : start;
}

/** Such a gate was only put between two nodes, so the second node is told of the first. */
function isPassedRecheck({ kind, status, input }: StoredRun): boolean {
  return kind === 'gate' && status === 'succeeded' && input.recheck !== undefined;
}

/** A retry runs what the failed try ran. After a reused try it is worked out anew, with the replay's inputs. */
function startOfRetry(failed: NodeRun): NodeStart {
  const { spec, reusedFromRunId } = failed;
  if (!reusedFromRunId) return { ...inherit.retry(failed), repeats: failed };
  return {
    ...inherit.retry(failed),
    candidates: 'candidates' in spec ? spec.candidates : undefined,
    merge: 'merge' in spec ? spec.merge : undefined,
  };
}

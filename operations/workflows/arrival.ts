import type { RunInput } from '../../domain/run/run';
import type { SandboxSpec } from '../../domain/run/spec';
import { hasBranches, PICK } from '../../domain/workflow/definition';
import type { Assignment } from '../../domain/workflow/node-spec';
import type { Entry } from '../../domain/workflow/routing';
import type { Trail } from '../../domain/workflow/trail';
import { loadByIds } from '../../store/children';
import type { Db } from '../../store/database';
import { loadFirstAttempt, type StoredRun } from '../../store/runs';
import type { GroupRun } from './create-child';
import { feedbackFrom } from './feedback';

/** The branches merged so far, and the one that clashes with them. */
export interface Clash {
  commit: string;
  merge: NonNullable<SandboxSpec['merge']>;
}

/** What a node is handed as it is entered. */
export interface Arrival {
  commit: string;
  trail: Trail;
  input: RunInput;
  assignment?: Assignment;
  /** The failed try that this one repeats. */
  repeats?: StoredRun;
}

export async function arrivalOf(
  db: Db,
  group: GroupRun,
  { node, retry, after }: Entry,
  clash?: Clash,
): Promise<Arrival> {
  const followed = await loadByIds(
    db,
    after.map(({ id }) => id),
  );
  const [previous] = followed;
  if (previous && retry > 0) return arrivalOfRetry(await loadFirstAttempt(db, previous));
  if (previous && !hasBranches(group.spec.node)) {
    return {
      commit: commitLeftBy(previous),
      trail: trailLeftBy(previous),
      input: {
        feedback: isPassedRecheck(previous) ? previous.input.feedback : await feedbackFrom(db, previous),
      },
    };
  }

  const { items, workflow } = group.spec;
  const start = {
    commit: group.baseCommit ?? '',
    // The names of a used workflow's nodes are its own.
    trail: workflow ? { ...group.trail, verdicts: [] } : group.trail,
    input: { feedback: group.input.feedback },
  };
  if (clash) return { ...start, commit: clash.commit, input: {}, assignment: { merge: clash.merge } };
  if (previous && node.name === PICK) {
    const candidates = followed.map((run) => ({
      key: run.nodeId ?? '',
      runId: run.id,
      commit: commitLeftBy(run),
    }));
    return { ...start, input: {}, assignment: { candidates } };
  }
  return items ? { ...start, input: { ...start.input, item: items[Number(node.name)] } } : start;
}

/** It only came between two nodes, so the second hears of the first. */
function isPassedRecheck({ kind, status, input }: StoredRun): boolean {
  return kind === 'gate' && status === 'succeeded' && input.recheck !== undefined;
}

/** A retry runs what the failed try ran. After a reused try it is worked out anew, with the replay's inputs. */
function arrivalOfRetry(failed: StoredRun): Arrival {
  const { baseCommit, trail, input, spec, reusedFromRunId } = failed;
  const arrival = { commit: baseCommit ?? '', trail, input };
  if (!reusedFromRunId) return { ...arrival, repeats: failed };
  const candidates = 'candidates' in spec ? spec.candidates : undefined;
  return { ...arrival, assignment: { candidates, merge: 'merge' in spec ? spec.merge : undefined } };
}

export function commitLeftBy({ commit, baseCommit }: StoredRun): string {
  return commit ?? baseCommit ?? '';
}

export function trailLeftBy({ trailLeft, trail }: StoredRun): Trail {
  return trailLeft ?? trail;
}

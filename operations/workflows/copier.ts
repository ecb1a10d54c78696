import { NO_CHANGES } from '../../domain/run/run';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { copyPublishing } from '../../store/publications';
import { markContinued } from '../../store/run-state';
import type { StoredRun } from '../../store/runs';
import { endRun } from '../runs/lifecycle';
import { trailLeftBy } from './arrival';
import { createChild, type GroupRun } from './create-child';

/** Gives a group finished steps that stand for those of an earlier one. */
export class Copier {
  readonly #taskOfNode = new Map<string | null, string | null>();
  readonly #copyOfRun = new Map<string, string>();

  constructor(
    private readonly tx: Db,
    private readonly group: GroupRun,
    /** A revision's copies stand at the group's commit. Only a replay's take over what was published. */
    private readonly purpose: 'replay' | 'revision' | 'recheck',
  ) {}

  remember(original: StoredRun, copy: StoredRun): void {
    this.#taskOfNode.set(original.nodeId, copy.taskId);
    this.#copyOfRun.set(original.id, copy.id);
  }

  async copy(original: StoredRun): Promise<void> {
    const { tx, group, purpose } = this;
    const { kind, nodeId, spec, input, attempt, visit, retry, trail } = original;
    const head = { baseCommit: group.baseCommit, commit: group.baseCommit, changes: NO_CHANGES };
    const { baseCommit, commit, changes } = purpose === 'revision' ? head : original;
    const copy = await createChild(tx, group, {
      ...{ kind, nodeId, spec, input, attempt, visit, retry, trail, baseCommit, commit },
      taskId: this.#taskOfNode.get(nodeId),
      follows: original.follows.flatMap((id) => this.#copyOfRun.get(id) ?? []),
      reusedFromRunId: original.reusedFromRunId ?? original.id,
    });
    this.remember(original, copy);
    const [limited] = input.recovery ? copy.follows : [];
    if (limited) await markContinued(tx, limited, copy.id);

    if (purpose === 'replay') await copyPublishing(tx, copy, original);
    await appendOnce(tx, copy.id, 'reused', [
      { type: 'notice', text: `Reused from run ${copy.reusedFromRunId ?? ''}, which has the log.` },
    ]);
    const { status, outcome, failure, message, output, exitCode, decidedBy, comment } = original;
    await endRun(tx, copy, {
      ...{ status, outcome, failure, message, output, exitCode, decidedBy, comment, changes },
      trail: trailLeftBy(original),
    });
  }
}

import { pick } from '../../domain/common/pick';
import { NO_CHANGES } from '../../domain/run/run';
import { type NodeRun, type StoredRun, trailLeftBy } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { recordTestFacts } from '../../store/proofs';
import { copyPublishing } from '../../store/publications';
import { markContinued } from '../../store/run-state';
import { endRun } from '../runs/lifecycle';
import { inherit } from '../runs/successor';
import { createChild } from './create-child';

/** Gives a group or a batch finished steps that stand for those of an earlier one. */
export class Copier {
  readonly #taskOfNode = new Map<string | null, string | null>();
  readonly #copyOfRun = new Map<string, string>();

  constructor(
    private readonly tx: Db,
    private readonly group: StoredRun,
    /** The copies of a revision or a follow-up stand at the group's commit. Only a replay's take over what was published. */
    private readonly purpose: 'replay' | 'resumption' | 'recheck',
  ) {}

  remember(original: StoredRun, copy: StoredRun): void {
    this.#taskOfNode.set(original.nodeId, copy.taskId);
    this.#copyOfRun.set(original.id, copy.id);
  }

  async copy(original: NodeRun): Promise<StoredRun> {
    const { tx, group, purpose } = this;
    const inherited = inherit.reuse(original);
    const atHead = purpose === 'resumption';
    const copy = await createChild(tx, group, {
      ...inherited,
      ...(group.type === 'batch' && pick(original, 'originCommit')),
      ...(atHead && { baseCommit: group.baseCommit, commit: group.baseCommit }),
      taskId: this.#taskOfNode.get(original.nodeId),
      follows: original.follows.flatMap((id) => this.#copyOfRun.get(id) ?? []),
    });
    this.remember(original, copy);
    const [limited] = original.input.recovery ? copy.follows : [];
    if (limited) await markContinued(tx, limited, copy.id);

    if (purpose === 'replay') await copyPublishing(tx, copy, original);
    await appendOnce(tx, copy.id, 'reused', [
      { type: 'notice', text: `Reused from run ${inherited.reusedFromRunId}, which has the log.` },
    ]);
    await recordTestFacts(tx, copy.id, original.testFacts);
    await endRun(tx, copy, {
      ...pick(original, 'status', 'outcome', 'failure'),
      ...pick(original, 'message', 'output', 'exitCode', 'decidedBy', 'comment'),
      changes: atHead ? NO_CHANGES : original.changes,
      trail: trailLeftBy(original),
    });
    return copy;
  }
}

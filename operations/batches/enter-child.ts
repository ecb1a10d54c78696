// Creates the child that a move of the planner asks for. The caller holds the tree's lock.
import type { MoveOf } from '../../domain/batch/moves';
import { type BatchRows, CHILDREN } from '../../domain/batch/rows';
import { tell } from '../../domain/batch/story';
import { pick } from '../../domain/common/pick';
import { verificationSpec } from '../../domain/proof/verification';
import { NO_CHANGES } from '../../domain/run/run';
import type { RunSpec } from '../../domain/run/spec';
import { failedWith } from '../../domain/run/status';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { appendNext } from '../../store/events';
import { loadRun } from '../../store/runs';
import { findChanges } from '../../store/work';
import { endRun } from '../runs/lifecycle';
import { settleRun } from '../runs/settle';
import type { storeSentBack } from '../work/combine';
import { createChild, type NewChild } from '../workflows/create-child';
import { enterCombination } from '../workflows/enter-combination';
import { feedbackFrom } from '../workflows/feedback';
import { enterItem } from './enter-item';

type Batch = StoredRun<'batch'>;

/** A move whose commits have been stored. */
export type StoredMove =
  MoveOf<'verify'> | (MoveOf<'sendBack'> & { start: Awaited<ReturnType<typeof storeSentBack>> });

type Entry = StoredMove | MoveOf<'verifyBase' | 'work' | 'combine' | 'leaveOut' | 'ask' | 'land'>;

export async function enterChild(tx: Db, batch: Batch, rows: BatchRows, move: Entry): Promise<void> {
  const text = tell(rows, move);
  if (text) await appendNext(tx, batch.id, 'story', { type: 'notice', text });

  const place = (nodeId: string): Pick<NewChild, 'nodeId' | 'attempt' | 'visit'> => {
    const attempt = (rows.byNode.get(nodeId)?.length ?? 0) + 1;
    return { nodeId, attempt, visit: attempt };
  };
  /** For a child that makes no commit of its own. Unless it is a gate, its diff is all that the commit adds to the base. */
  const enter = async (
    nodeId: string,
    kind: NewChild['kind'],
    { originCommit, commit }: { originCommit: string; commit: string },
    spec: RunSpec,
  ): Promise<StoredRun> => {
    const isGate = kind === 'gate';
    const changes = isGate
      ? null
      : await findChanges(tx, batch.projectId, { from: originCommit, to: commit });
    const commits = { originCommit, baseCommit: isGate ? commit : originCommit, commit };
    return createChild(tx, batch, {
      ...place(nodeId),
      ...commits,
      kind,
      spec,
      input: {},
      changes: changes ?? NO_CHANGES,
    });
  };
  const { verify, approvers } = batch.spec;

  switch (move.type) {
    case 'verifyBase': {
      const { commit } = move;
      const spec = verificationSpec(batch.spec, {
        title: 'Verify the base',
        commit,
        verify,
        mayFail: Object.keys(verify),
      });
      await enter(CHILDREN.base, 'gate', { originCommit: commit, commit }, spec);
      return;
    }
    case 'work':
      await enterItem(tx, batch, move.key, pick(move, 'originCommit', 'baseCommit', 'mayFail'));
      return;
    case 'combine':
      await enterCombination(tx, batch, {
        ...place(move.nodeId),
        ...pick(move, 'title', 'originCommit', 'patches'),
        baseCommit: move.originCommit,
      });
      return;
    case 'verify':
      await enter(
        CHILDREN.verification,
        'gate',
        move,
        verificationSpec(batch.spec, { ...pick(move, 'title', 'commit', 'mayFail'), verify }),
      );
      return;
    case 'sendBack': {
      const { key, verificationId, start } = move;
      await enterItem(tx, batch, key, {
        ...pick(move, 'originCommit', 'mayFail'),
        baseCommit: start.baseCommit,
        sentBack: { cause: verificationId ? 'together' : 'clash', ...pick(start, 'commit', 'conflicts') },
        feedback: verificationId ? await feedbackFrom(tx, await loadRun(tx, verificationId)) : undefined,
      });
      return;
    }
    case 'leaveOut': {
      const { key, failure, originCommit } = move;
      const title = `Leave ${key} out`;
      const spec: RunSpec = {
        type: 'end',
        title,
        status: 'failed',
        message: null,
        output: null,
        gitWorkflow: 'none',
      };
      await endRun(
        tx,
        await enter(key, 'end', { originCommit, commit: originCommit }, spec),
        failedWith(failure),
      );
      return;
    }
    case 'ask': {
      const { offer, message } = move;
      const choices = ['approve', 'reject'];
      const spec: RunSpec = {
        type: 'human',
        title: 'Approval',
        message,
        choices,
        approvers,
        timeoutSeconds: null,
        offer,
      };
      // It waits from the moment that the batch names it.
      await settleRun(tx, await enter(CHILDREN.approval, 'human', move, spec));
      return;
    }
    case 'land':
      await enter(CHILDREN.landing, 'end', move, move.spec);
  }
}

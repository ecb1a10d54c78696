// Creates the child that a move of the planner asks for. The caller holds the tree's lock.
import { followedBy } from '../../domain/batch/follows';
import type { MoveOf } from '../../domain/batch/moves';
import { type BatchRows, CHILDREN } from '../../domain/batch/rows';
import { tell } from '../../domain/batch/story';
import { pick } from '../../domain/common/pick';
import { type Verification, verificationSpec } from '../../domain/proof/verification';
import { NO_CHANGES } from '../../domain/run/run';
import { failedWith } from '../../domain/run/status';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { appendNext } from '../../store/events';
import { loadRun } from '../../store/runs';
import { findChanges } from '../../store/work';
import { endRun } from '../runs/lifecycle';
import { settleRun } from '../runs/settle';
import { createChild, type NewChild } from '../workflows/create-child';
import { enterCombination } from '../workflows/enter-combination';
import { feedbackFrom } from '../workflows/feedback';
import { enterItem } from './enter-item';
import type { StoredMove } from './groundwork';

type Entry = StoredMove | MoveOf<'verifyBase' | 'work' | 'combine' | 'leaveOut' | 'ask' | 'land'>;

interface Parent {
  tx: Db;
  batch: StoredRun<'batch'>;
  rows: BatchRows;
  follows: string[];
}

export async function enterChild(
  tx: Db,
  batch: Parent['batch'],
  rows: BatchRows,
  move: Entry,
): Promise<StoredRun> {
  const parent = { tx, batch, rows, follows: followedBy(rows, move) };
  const text = tell(rows, move);
  if (text) await appendNext(tx, batch.id, { type: 'notice', text });

  switch (move.type) {
    case 'verifyBase':
      return enterVerification(parent, CHILDREN.base, move.commit, {
        title: 'Verify the base',
        commit: move.commit,
        mayFail: Object.keys(batch.spec.verify),
      });
    case 'work':
      return enterItem(tx, batch, move.key, {
        ...pick(move, 'originCommit', 'baseCommit', 'mayFail'),
        follows: parent.follows,
      });
    case 'combine':
      return enterCombination(tx, batch, {
        ...placeOf(parent, move.nodeId),
        ...pick(move, 'title', 'originCommit', 'patches'),
        baseCommit: move.originCommit,
      });
    case 'verify':
      return enterVerification(
        parent,
        CHILDREN.verification,
        move.originCommit,
        pick(move, 'title', 'commit', 'mayFail', 'afresh'),
      );
    case 'sendBack':
      return enterItem(tx, batch, move.key, {
        ...pick(move, 'originCommit', 'mayFail'),
        follows: parent.follows,
        baseCommit: move.start.baseCommit,
        sentBack: {
          cause: move.verificationId ? 'together' : 'clash',
          ...pick(move.start, 'commit', 'conflicts'),
        },
        feedback: move.verificationId
          ? await feedbackFrom(tx, await loadRun(tx, move.verificationId))
          : undefined,
      });
    case 'leaveOut':
      return leaveOut(parent, move);
    case 'ask':
      return ask(parent, move);
    case 'land':
      return enterOnWork(parent, CHILDREN.landing, move, { kind: 'end', spec: move.spec });
  }
}

function placeOf(
  { rows, follows }: Parent,
  nodeId: string,
): Pick<NewChild, 'nodeId' | 'attempt' | 'visit' | 'follows'> {
  const attempt = (rows.byNode.get(nodeId)?.length ?? 0) + 1;
  return { nodeId, attempt, visit: attempt, follows };
}

function enterVerification(
  parent: Parent,
  nodeId: string,
  originCommit: string,
  verification: Verification,
): Promise<StoredRun> {
  const { tx, batch } = parent;
  const { commit } = verification;
  return createChild(tx, batch, {
    ...placeOf(parent, nodeId),
    ...{ originCommit, baseCommit: commit, commit, changes: NO_CHANGES },
    kind: 'gate',
    spec: verificationSpec(batch.spec, { ...verification, verify: batch.spec.verify }),
  });
}

/** For an approval or an end, whose diff is all that its commit adds to the base. */
async function enterOnWork(
  parent: Parent,
  nodeId: string,
  { originCommit, commit }: { originCommit: string; commit: string },
  child: Pick<NewChild, 'kind' | 'spec'>,
): Promise<StoredRun> {
  const { tx, batch } = parent;
  const changes = await findChanges(tx, batch.projectId, { from: originCommit, to: commit });
  return createChild(tx, batch, {
    ...placeOf(parent, nodeId),
    ...{ originCommit, baseCommit: originCommit, commit, changes },
    ...child,
  });
}

async function ask(parent: Parent, move: MoveOf<'ask'>): Promise<StoredRun> {
  const approval = await enterOnWork(parent, CHILDREN.approval, move, {
    kind: 'human',
    spec: {
      type: 'human',
      title: 'Approval',
      message: move.reason,
      choices: ['approve', 'reject'],
      approvers: parent.batch.spec.approvers,
      timeoutSeconds: null,
      offer: move.offer,
    },
  });
  // It waits from the moment that the batch names it.
  await settleRun(parent.tx, approval);
  return approval;
}

async function leaveOut(
  parent: Parent,
  { key, originCommit, failure }: MoveOf<'leaveOut'>,
): Promise<StoredRun> {
  const title = `Leave ${key} out`;
  const commits = { originCommit, commit: originCommit };
  const end = await enterOnWork(parent, key, commits, {
    kind: 'end',
    spec: { type: 'end', title, status: 'failed', message: null, output: null, gitWorkflow: 'none' },
  });
  await endRun(parent.tx, end, failedWith(failure));
  return end;
}

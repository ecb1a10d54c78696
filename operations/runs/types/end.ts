import { z } from 'zod';
import { pick } from '../../../domain/common/pick';
import { RefName } from '../../../domain/project/project';
import { GitWorkflow } from '../../../domain/publishing/publication';
import { failure, Failure } from '../../../domain/run/failure';
import { CANCELLED, failedWith, SUCCEEDED } from '../../../domain/run/status';
import { nodesOf, type StoredRun } from '../../../domain/run/stored';
import { scopeOf } from '../../../domain/workflow/lineage';
import { messageFrom, settingOf, titleFrom, withinOutputLimit } from '../../../domain/workflow/node-settings';
import { uncheckedCommit } from '../../../domain/workflow/trail';
import { loadGroupsAbove } from '../../../store/children';
import type { Db } from '../../../store/database';
import { loadBindingGates } from '../binding-gates';
import { type RunType, STEP } from './type';

/** The last node of a body. It checks that the work has passed its gates, and may publish it. */
export const end: RunType<'end'> = {
  ...STEP,
  status: 'running',

  enter(node, { evaluate }) {
    if (node.kind !== 'end') return undefined;
    return {
      spec: {
        type: 'end',
        title: node.name,
        ...pick(node, 'status', 'requires'),
        gitWorkflow: settingOf(evaluate, 'gitWorkflow', GitWorkflow, node.gitWorkflow) ?? 'none',
        draft: settingOf(evaluate, 'draft', z.boolean(), node.draft),
        output: withinOutputLimit(evaluate.setting(node.output ?? null)),
        message: messageFrom(evaluate, node.message),
        branch: settingOf(evaluate, 'branch', RefName, node.branch),
        pullRequestTitle: titleFrom(evaluate, node.title),
      },
    };
  },

  async settle(run, tx) {
    const { status, message, output, requires, gitWorkflow } = run.spec;
    const publish = gitWorkflow !== 'none';
    const unchecked = publish || requires ? await whyUnchecked(run, tx) : null;
    if (unchecked) return failedWith(unchecked);

    const conclusions = {
      succeeded: SUCCEEDED,
      failed: failedWith(failure('ended_as_failed', message ?? 'The workflow ends here as failed')),
      cancelled: CANCELLED,
    };
    return { ...conclusions[status], message, output, publish };
  },
};

async function whyUnchecked(run: StoredRun<'end'>, db: Db): Promise<Failure | null> {
  const { requires } = run.spec;
  const lineage = await loadGroupsAbove(db, run);
  const demands = [{ requires, scope: scopeOf(nodesOf(lineage)) }];
  const gates = await loadBindingGates(db, lineage, demands, run.commit);
  return uncheckedCommit(run.trail, run.commit, requires, gates);
}

import { endOfRow } from '../../../domain/proof/row-end';
import { isInterruption } from '../../../domain/run/failure';
import { summarizeLeftAside } from '../../../domain/run/left-aside';
import { type Hindrance, LAST_LINES } from '../../../domain/run/obstacles';
import { failedWith, SUCCEEDED } from '../../../domain/run/status';
import type { SandboxRun } from '../../../domain/run/stored';
import { judge as judgeExit } from '../../../domain/run/verdict';
import { readAnswer } from '../../../domain/workflow/output-schema';
import { agentSpec, commandSpec } from '../../../domain/workflow/sandbox-spec';
import type { Db } from '../../../store/database';
import { readSandboxFacts, selectLastTexts, selectObstacles } from '../../../store/events';
import { selectLeftAside } from '../../../store/left-aside';
import { loadRun } from '../../../store/runs';
import { recordIfRanNoTest } from '../../proof/test-facts';
import { failureIn, type Judgement, type RunObservation, type RunType } from './type';

/** An agent, or a gate's command, in a container. */
export const sandbox: RunType<'sandbox'> = {
  enter(node, context) {
    if (node.kind === 'agent') return { spec: agentSpec(node, context) };
    if (node.kind === 'gate' && node.run !== undefined) return { spec: commandSpec(node, node.run, context) };
    return undefined;
  },

  /** Only a run that publishes an earlier run's work is settled. Every other is judged. */
  async settle({ id, reusedFromRunId }, tx) {
    return { ...SUCCEEDED, output: (await loadRun(tx, reusedFromRunId ?? id)).output, publish: true };
  },

  cancel: ({ status, reusedFromRunId }) =>
    status === 'running' && !reusedFromRunId ? 'once stopped' : 'at once',
  holdsSlot: true,
  status: 'running',
  makesCommit: ({ readOnly }) => !readOnly,
  judge,
};

async function judge(run: SandboxRun, tx: Db, observed: RunObservation): Promise<Judgement> {
  const { spec, halt } = run;
  const { exit } = observed;
  const { result, runnerExit: reported, stoppedForDisk } = await readSandboxFacts(tx, run.id);
  // The runner may have ended by itself before the worker's stop reached it.
  const runnerExit = reported && reported.reason !== 'stopped' ? reported : (stoppedForDisk ?? reported);
  const answer = readAnswer(
    spec.outputSchema,
    run.output,
    result?.failureCode === null ? result.text : undefined,
  );
  await recordIfRanNoTest(tx, run);
  const facts = { output: answer.output, exitCode: exit?.exitCode };
  // A clean merge of the base is work, though its diff is empty.
  const changed = Boolean(run.changes?.files) || Boolean(run.changes?.merged);

  const evidence = exit && { spec, exit, result, runnerExit, halt, changed };
  // The log is searched only for a run that has failed.
  const verdict =
    evidence && judgeExit(evidence) && judgeExit({ ...evidence, hindrance: await hindranceOf(tx, run.id) });
  // An interrupted run is continued from its work, so a failure to keep that work comes first.
  const cause = verdict && isInterruption(verdict.code) ? (observed.failure ?? verdict) : verdict;
  const fault = exit ? (cause ?? observed.failure ?? answer.failure) : failureIn(observed);
  if (fault) {
    const timedOut = run.kind === 'gate' && ['timeout', 'idle_timeout'].includes(fault.code);
    return endOfRow(run, { ...facts, ...failedWith(fault), ...(timedOut && { outcome: 'timeout' }) });
  }

  const leftAside = (await selectLeftAside(tx, run.id)).filter(({ runId }) => runId === run.id);
  return {
    ...facts,
    ...SUCCEEDED,
    ...(!spec.readOnly && !spec.merge && !changed && { outcome: 'unchanged' }),
    message: summarizeLeftAside(leftAside) || null,
    publish: spec.gitWorkflow !== 'none',
  };
}

async function hindranceOf(tx: Db, runId: string): Promise<Hindrance> {
  const lastLines = await selectLastTexts(tx, runId, ['output'], LAST_LINES);
  return { ...(await selectObstacles(tx, runId)), lastLines };
}

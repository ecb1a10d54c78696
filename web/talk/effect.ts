import { isReview, wentToReview } from '../../domain/policy/review';
import { isAsking, readsMessages } from '../../domain/run/listening';
import type { Run } from '../../domain/run/run';

/** What sending would do. */
export interface Effect {
  hint: string;
  action: string;
  isPossible: boolean;
}

/** The agents among the runs that have not ended, those that ask first. */
export function listenersAmong(runs: Run[]): Run[] {
  return runs
    .filter((run) => readsMessages(run) && !run.finishedAt)
    .toSorted((a, b) => Number(isAsking(b)) - Number(isAsking(a)));
}

/** `listener` is the run itself or an agent below it. Undefined for a run that will never read a message. */
export function effectOfMessage(run: Run, listener?: Run): Effect | undefined {
  const sends = (hint: string, action = 'Send'): Effect => ({ hint, action, isPossible: true });
  if (listener) {
    const agent = listener.id === run.id ? 'The agent' : `The agent of ${listener.title}`;
    if (listener.question) return sends(`${agent} goes on with your answer.`, 'Answer');
    if (listener.cancelRequestedAt) {
      return sends('The run is being cancelled. A new run will go on from its work.');
    }
    return listener.status === 'running'
      ? sends(`${agent} reads it before its next step, and keeps its work so far.`)
      : sends(`${agent} reads it when it starts.`);
  }
  if (isReview(run) || wentToReview(run)) {
    return sends('The agent goes on with it in a new run, whose work is reviewed afresh.');
  }
  if (run.spec.type === 'workflow' && run.status === 'running') {
    return sends('The agent reads it when the running check has ended. The checks then run again.');
  }
  if (!run.finishedAt) {
    const hint = 'No agent is at work just now. Write when one is, or send the work back at an approval.';
    return { hint, action: 'Send', isPossible: false };
  }
  if (run.continuedInRunId) return sends('It goes to the attempt that took over.');
  if (!run.originCommit || run.workPrunedAt) return undefined;
  return run.kind === 'workflow' || run.parentRunId
    ? sends('The workflow goes back to the agent with it. The checks and approvals after it run again.')
    : sends("A new run goes on from this one's conversation and work.");
}

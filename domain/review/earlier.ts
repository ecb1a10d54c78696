// The review that a run's work answers.
import type { Message } from '../run/message';
import type { Run } from '../run/run';
import { flatten, type RunTree } from '../run/tree';
import { commentsOf, type QuotedComment } from './comment';

export interface EarlierReview {
  /** The run whose work was reviewed. */
  runId: string;
  by: string;
  text: string | null;
  comments: QuotedComment[];
  /** What the agent said when it had dealt with the review. */
  answer: string | null;
}

/** `tree` and `messages` are those of the run's root. */
export function earlierReview(run: Run, tree: RunTree, messages: Message[]): EarlierReview | undefined {
  // A batch's rounds offer different items, so none is a revision of the one before.
  if (tree.spec.type === 'batch' && (run.id === tree.id || run.parentRunId === tree.id)) return undefined;
  const runs = flatten(tree);
  const decision =
    run.kind === 'human' ? decisionBefore(run, runs) : runs.find(({ id }) => run.follows.includes(id));
  if (decision?.decidedBy) {
    const after =
      run.kind === 'human' ? runs.filter(({ createdAt }) => createdAt > decision.createdAt) : [run];
    const { id: runId, decidedBy: by, comment: text } = decision;
    const answer = answerAmong(after.filter(({ baseCommit }) => baseCommit === decision.commit));
    return { runId, by, text, comments: commentsOf(decision), answer };
  }

  const message = messages.find(({ kind }) => kind === 'follow_up');
  const answers = run.kind === 'human' || run.id === tree.id || run.id === message?.runId;
  if (!message || !tree.followUpOfRunId || !answers) return undefined;
  const { author: by, text, comments } = message;
  const answer = answerAmong(runs.filter(({ reusedFromRunId }) => !reusedFromRunId));
  return { runId: tree.followUpOfRunId, by, text, comments, answer };
}

/** At the same node. Its group may have been entered anew since, and a parallel branch's is another's work. */
function decisionBefore(run: Run, runs: Run[]): Run | undefined {
  const byId = new Map(runs.map((each) => [each.id, each]));
  const pathOf = ({ nodeId, parentRunId }: Run): string => {
    const parent = parentRunId && byId.get(parentRunId);
    return parent ? `${pathOf(parent)}/${nodeId ?? ''}` : '';
  };
  const path = pathOf(run);
  return runs.findLast((each) => each.decidedBy && each.createdAt < run.createdAt && pathOf(each) === path);
}

function answerAmong(runs: Run[]): string | null {
  const answers = runs.flatMap(({ kind, output }) =>
    kind === 'agent' && typeof output === 'string' ? output : [],
  );
  return answers[0] ?? null;
}

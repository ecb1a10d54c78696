// Who in a run is there to be talked to.
import type { RunEvent } from './event';
import type { FailureCode } from './failure';
import type { Question } from './message';
import type { Run } from './run';

export type Asking<Each extends Run = Run> = Each & { question: Question };

export const NO_AGENT_IN_CHECK =
  'A check on a newer base has no agent. Write to the run that published the work.';

/** An agent that is no script. */
export function readsMessages({ kind, spec }: Pick<Run, 'kind' | 'spec'>): boolean {
  return kind === 'agent' && !(spec.type === 'sandbox' && spec.agent === 'command');
}

export function isAsking<Each extends Run>(run: Each): run is Asking<Each> {
  return run.question !== null;
}

const STOPPED_FOR_HELP: Partial<Record<FailureCode, string>> = {
  gave_up: 'The agent gave up',
  stuck: 'The agent got stuck',
  unanswered: "The agent's question was not answered",
};

/** Names the ending, if it is one after which a message is all that the agent needs to go on. */
export function stoppedForHelp(run: Pick<Run, 'kind' | 'spec' | 'failure'>): string | undefined {
  const { kind, failure } = run;
  return failure && (kind === 'workflow' || readsMessages(run)) ? STOPPED_FOR_HELP[failure.code] : undefined;
}

/** Introduces a question or a person's message in the log. */
export function speakerOf({ type, data: { kind, author } }: RunEvent): string {
  if (type === 'question') return 'The agent asks';
  if (kind === 'default') return 'Nobody answered, so the default is taken';
  return `${String(author)} ${kind === 'answer' ? 'answers' : 'writes'}`;
}

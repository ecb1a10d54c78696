// Why an item has failed, in words for somebody who knows its agent and its commands, and not the nodes of its body.
import { shorten, someOf } from '../common/text';
import { failedAmong, type ProofOutput } from '../proof/output';
import { type Failure, failure, type FailureCode } from '../run/failure';
import type { NodeReport } from '../run/feedback';

/** The proof that an item ended on. */
export interface LastProof extends Pick<NodeReport, 'failedTests' | 'failedTestCount'> {
  output: ProofOutput;
  failure: Failure | null;
}

const MAX_NAMED_TESTS = 3;
const MAX_TEST_NAME = 120;

const TRIES_ENDED: Partial<Record<FailureCode, string>> = {
  visits_exhausted: 'Its agent has had all of its tries',
  stuck: 'Its agent was told so, and changed nothing',
};

/** An item has no task to restart, and no gate to edit. */
const REWORDINGS: [RegExp, string][] = [
  [/(?:follow the run up or )?restart the task/g, 'retry the item'],
  [/Restart the task/g, 'Retry the item'],
  [/the gate's `require`/, "the batch's `require`"],
];

export function failureOfItem({ code, message }: Failure, proof?: LastProof): Failure {
  const ofCommand = proof && describeFailedCommand(proof);
  const ending = TRIES_ENDED[code];
  if (ending && proof) {
    const cause = ofCommand ?? `Its proof has failed. ${reworded(proof.failure?.message ?? '')}`;
    const advice = "The work is kept. Read the proof's log, then tell the agent what it lacks.";
    return failure(code, `${cause} ${ending}`, advice);
  }

  const own = message.replace(/^(work|proof): /, '');
  if (!ofCommand) return { code, message: reworded(own.replace(/^The command exited/, 'Its script exited')) };
  const detail = withoutName(own, proof)
    .replace(/^The (command|agent) (?=exited|was|printed)/, 'It ')
    .replace('Read the end of its log, correct the script, and', "Read the proof's log, mend the cause, and");
  return { code, message: `${ofCommand} ${reworded(detail)}` };
}

function describeFailedCommand({
  output,
  failedTests = [],
  failedTestCount = 0,
}: LastProof): string | undefined {
  const command = failedAmong(output.commands, output.unverified);
  if (!command) return undefined;
  if (command.passed === null) return `The command \`${command.name}\` gave no verdict on its work.`;
  const names = failedTests.slice(0, MAX_NAMED_TESTS).map(({ name }) => shorten(name, MAX_TEST_NAME));
  const tests = names.length > 0 ? `, in ${someOf(names, failedTestCount)}` : '';
  return `The command \`${command.name}\` fails on its work${tests}.`;
}

/** A proof of several commands begins its message with the one that failed. */
function withoutName(message: string, { output }: LastProof): string {
  const prefix = `${failedAmong(output.commands, output.unverified)?.name}: `;
  return message.startsWith(prefix) ? message.slice(prefix.length) : message;
}

function reworded(text: string): string {
  return REWORDINGS.reduce((result, [words, better]) => result.replace(words, better), text);
}

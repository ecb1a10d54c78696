// What a base check says: in its commit status, and to the agent.
import { fenced, paragraphs, shorten, someOf } from '../common/text';
import type { Feedback } from '../run/feedback';
import type { Branch } from '../run/upstream';

const MAX_BRANCH_LENGTH = 40;
const MAX_NAMED_FILES = 5;

/** It comes first in a status, whose end a forge may cut off. */
export function nameBase({ name, commit }: Branch): string {
  return `${shorten(name, MAX_BRANCH_LENGTH)} at ${commit.slice(0, 8)}`;
}

export function describeConflict(base: Branch, files: string[]): string {
  return `Conflicts with ${nameBase(base)}, in ${someOf(files.slice(0, MAX_NAMED_FILES), files.length)}.`;
}

/** `message` is the check's, and `gate` the report of the gate that failed. */
export function askToMend(base: string, message: string, gate?: Feedback): string {
  const tests = gate?.failedTests?.map(({ name }) => `- ${name}`).join('\n');
  return paragraphs(
    `The branch ${base} has moved since your work was published. ${message}`,
    `A merge of origin/${base} has begun in the checkout. Resolve any conflicts that \`git status\` lists, keeping the intent of both sides, and \`git add\` each. Then make your work pass on the result.`,
    tests && `The tests that failed:\n${tests}`,
    gate?.logTail && `The end of the log of ${gate.node}:\n${fenced(gate.logTail)}`,
  );
}

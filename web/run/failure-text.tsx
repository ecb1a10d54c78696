import type { ReactNode } from 'react';

/** Failures that release 0.1 stored give their advice in the words of the API and the CLI. */
const OLD_WORDS: [RegExp, string][] = [
  [/the task's limits\.timeoutSeconds/, 'its timeout'],
  [/the task's limits\.idleSeconds/, 'its idle limit'],
  [/the task's limits\.memoryMb/, 'its memory limit'],
  [/the task's limits\.outputMb/, 'its output limit'],
  [/the task's limits\.bundleMb/, 'its bundle limit'],
  [/(?<=the project's )monthlyBudgetUsd/, 'monthly budget'],
  [/(?<=the project's )repoUrl/, 'repository address'],
  [/(?<=the project's )baseBranch/, 'base branch'],
  [/(?<=the project's )credential\.knownHosts/, 'known hosts'],
  [/ with `runtree secret set ?\w*`/, ''],
  [/run `runtree secret allow ?\w*`/, 'allow it into sandboxes'],
  [/`runtree publish[\w -]*`/, 'publishing'],
];

/** What stands between backticks is a key of a workflow's file, or a command for the server's machine. */
export function FailureText({ message }: { message: string }): ReactNode {
  const text = OLD_WORDS.reduce((sofar, [old, plain]) => sofar.replace(old, plain), message);
  return text.split('`').map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} className="font-mono text-xs">
        {part}
      </code>
    ),
  );
}

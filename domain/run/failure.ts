import { z } from 'zod';
import { NextStep } from '../common/next-step';
import { shorten, storable } from '../common/text';

/** Faults of the work itself, which another try by the agent might mend. */
const WORK_FAULTS = [
  'command_failed',
  'agent_error',
  'no_result',
  'stuck',
  'context_too_long',
  'timeout',
  'idle_timeout',
  'out_of_memory',
  'output_limit',
  'disk_limit',
  'work_too_large',
  'work_unreadable',
  'output_invalid',
  'output_too_large',
  'protected_path',
  'condition_false',
  'merge_conflict',
  'rejected',
  'branches_failed',
  'visits_exhausted',
  'ended_as_failed',
  'unchecked_commit',
  'checks_failed',
  'unproven',
  'secret_in_work',
  'token_in_work',
] as const;

/** Faults of set-up or infrastructure, and those that need a person. No agent should be paid to fix them. */
const SYSTEM_FAULTS = [
  'repo_unreachable',
  'repo_auth',
  'repo_empty',
  'branch_missing',
  'checkout_failed',
  'publish_failed',
  'ci_unapproved',
  'policy_unmet',
  'not_published',
  'landed_unverified',
  'forge_error',
  'config_invalid',
  'nothing_to_verify',
  'consent_needed',
  'setup_failed',
  'service_failed',
  'secret_missing',
  'secret_unreadable',
  'secret_not_allowed',
  'secret_limited',
  'auth',
  'rate_limit',
  'quota',
  'provider_down',
  'model_unavailable',
  'tools_refused',
  'gave_up',
  'unanswered',
  'too_many_questions',
  'image_missing',
  'image_unusable',
  'docker_unavailable',
  'engine_lost',
  'disk_full',
  'gateway_unavailable',
  'container_lost',
  'interrupted',
  'terminated',
  'expression_error',
  'budget_exceeded',
  'model_unpriced',
  'internal_error',
] as const;

export const FailureCode = z.enum([...WORK_FAULTS, ...SYSTEM_FAULTS]);
export type FailureCode = z.infer<typeof FailureCode>;

export const Failure = z
  .object({ code: FailureCode, message: z.string(), nextSteps: z.array(NextStep).optional() })
  .meta({ id: 'Failure' });
export type Failure = z.infer<typeof Failure>;

/** In words that suit every screen. The fields and commands are in `next-steps.ts`. */
const ADVICE: Record<FailureCode, string> = {
  command_failed: 'Read the end of its log, correct the script, and restart the task.',
  agent_error: 'Read the end of its log, then restart the task.',
  no_result: 'Read the end of its log, then restart the task.',
  stuck: 'Its work is kept. Read the end of its log, and tell it what to try instead.',
  gave_up: 'Its work is kept, and was not published. Give it what it lacked, and tell it to go on.',
  unanswered: 'Its work is kept. Send it the answer, and it goes on.',
  too_many_questions: 'Its work is kept. Send it the answer, and it goes on.',
  context_too_long: 'Shorten the prompt, split the task, or choose a model with a larger context.',
  timeout: 'Raise its timeout, or split the task.',
  idle_timeout: 'If it was busy and not stuck, raise its idle limit.',
  out_of_memory: 'Raise its memory limit.',
  output_limit: 'Make it print less, or raise its output limit.',
  disk_limit:
    'Its changes are kept, but for any that its log calls too large. Make it write less, or raise its disk limit.',
  work_too_large: 'Add generated files to .gitignore, or raise its bundle limit.',
  work_unreadable: 'Check its log for what it did to the checkout, then restart the task.',
  output_invalid: 'Say more plainly what to answer, or loosen the `output` schema.',
  output_too_large: 'Keep large data in files of the repository, and return their paths.',
  protected_path:
    'Undo those changes, and put any new test in a new file. Or take the paths out of `protect`.',
  condition_false: 'Route `failed` to handle this.',
  merge_conflict: 'Give the node an `onConflict` agent, or give the branches separate files.',
  rejected: 'Route that choice to handle it.',
  branches_failed: "Look at the branches in the run's tree.",
  visits_exhausted: 'Raise its `maxVisits`, or route `exhausted`.',
  ended_as_failed: "The run's tree shows how it came to this end.",
  unchecked_commit: 'Check again after the last change, or name the nodes that must pass in `requires`.',
  checks_failed: 'Route `failed` to an agent, which is told what they said.',
  unproven: "Mend the change or its tests, or take that finding out of the gate's `require`.",
  nothing_to_verify:
    "Name the command that runs the tests under `verify`, in the project's settings or in .runtree/config.yaml.",
  secret_in_work: 'Nothing was pushed. Replace the secret, and run the work again without it.',
  token_in_work:
    'If any is real, revoke it and run the work again without it. If all are fixtures, pass them and publish the work.',
  ci_unapproved: "They would run with the CI's secrets. Read the diff, then publish the work as it is.",
  policy_unmet: 'The work is kept. Publish it, and it first gets what the policy asks for.',
  publish_failed: 'The work is kept. Mend the cause, then publish it again, which needs no agent.',
  landed_unverified: 'Check the base branch now, and revert the merge if it is red.',
  not_published: 'Put an end with a `gitWorkflow` in a workflow node before this gate.',
  forge_error: "Check the project's forge and its token, then replay the run.",
  expression_error: 'Correct the workflow, or replay it with other inputs.',
  budget_exceeded: 'Its work so far is kept. Follow it up, or raise the budget and restart the task.',
  model_unpriced: "Add the model to the profile's prices, or give the run a budget in tokens.",
  config_invalid: 'Correct the file, then restart the task.',
  consent_needed:
    'Have an admin allow this for the project, which is needed only once. Then restart the task.',
  setup_failed: "Read its output in the log. Correct the project's setup, or allow the hosts that it needs.",
  service_failed:
    'Correct the service. It runs as user 1000, and can write only to /tmp, /run, its volumes and `writable`.',
  repo_unreachable: "Check the project's repository address, and that the worker's machine can reach it.",
  repo_auth: "Check the project's credential, and that it may read this repository.",
  repo_empty: 'Push a first commit to it.',
  branch_missing:
    "Push it, or correct the project's base branch or what the run starts from. A commit needs its full id.",
  checkout_failed: "Check the repository and the engine's free disk space, then restart the task.",
  secret_missing: 'Store it, then try again.',
  secret_not_allowed: 'Use another secret, or have an admin allow it into sandboxes.',
  secret_limited: 'Use another secret, or have its limits widened.',
  secret_unreadable: 'Restore the secrets key, or store it again.',
  auth: 'Store a valid key, then follow the run up or restart the task.',
  rate_limit: 'Follow it up later, or let its profile wait or fall back.',
  quota: "Add credit to the key's account and follow it up, or let its profile wait or fall back.",
  provider_down:
    "Check the provider's status and the key's base URL, then follow the run up or restart the task.",
  model_unavailable:
    "Enable or deploy the model in the key's account, or choose another. Then follow the run up or restart the task.",
  tools_refused:
    'Loosen that setting in the repository, or ask for something that it allows. Then restart the task.',
  image_missing: "Pull or build it on the worker's engine; `runtree up` builds the default image.",
  image_unusable: "An image needs glibc 2.28 or later, bash and git. Correct the project's image.",
  docker_unavailable:
    'Start Docker or correct DOCKER_HOST, then restart the task. Work so far is saved once Docker is back.',
  engine_lost:
    'Restart the task, and it goes to another engine. If this one returns, the work so far is saved.',
  disk_full: 'Free some space, then restart the task. Work so far is saved once there is room.',
  gateway_unavailable: 'Run `runtree doctor` on the server, then restart the task.',
  container_lost: 'Restart the task, and leave containers labelled runtree.install for Runtree to remove.',
  interrupted: 'Restart the task.',
  terminated: 'Restart the task. To stop a run, cancel it in Runtree.',
  internal_error: "Look for this run's id in the worker's log, then restart the task.",
};

const MAX_CAUSE_LENGTH = 1000;

/** A failure's message is its cause, then what to do next. */
export function failure(code: FailureCode, cause: string, advice = ADVICE[code]): Failure {
  const sentence = shorten(storable(cause).trim(), MAX_CAUSE_LENGTH).replace(/(?<![.!?…])$/, '.');
  return { code, message: `${sentence} ${advice}` };
}

export function isWorkFault(code: FailureCode): boolean {
  return WORK_FAULTS.some((fault) => fault === code);
}

/** The provider may well answer later, or another one now. */
export function isProviderLimit(code: FailureCode | undefined): code is FailureCode {
  return code === 'rate_limit' || code === 'quota' || code === 'provider_down';
}

export function isBudgetStop(code: FailureCode | undefined): boolean {
  return code === 'budget_exceeded' || code === 'model_unpriced';
}

/** The agent lost its model in the middle of work that can be continued. */
export function isInterruption(code: FailureCode): boolean {
  return code === 'auth' || code === 'model_unavailable' || isBudgetStop(code) || isProviderLimit(code);
}

/** Ends a run. Unlike any other error, it is not retried. */
export class RunFault extends Error {
  readonly failure: Failure;

  constructor(
    code: FailureCode,
    readonly reason: string,
    readonly advice?: string,
  ) {
    const described = failure(code, reason, advice);
    super(described.message);
    this.failure = described;
  }
}

/** An outside service's passing fault. The step is tried a few more times before its run fails with `fault`. */
export class TryAgain extends Error {
  constructor(
    readonly fault: RunFault,
    readonly afterSeconds = 0,
  ) {
    super(fault.reason);
  }
}

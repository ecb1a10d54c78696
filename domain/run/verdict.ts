import { z } from 'zod';
import { type Failure, failure, FailureCode } from './failure';
import type { Halt } from '../network/gateway';
import { blamedFailure, type Hindrance, withObstacles } from './obstacles';
import type { ContainerExit, RunnerExit } from '../sandbox/sandbox';
import type { SandboxSpec } from './spec';

/** The data of a `result` event: how the agent itself says that it ended. */
export const AgentReport = z.object({
  failureCode: FailureCode.nullable(),
  /** A sentence on what the repository's settings kept it from doing. */
  refusal: z.string().optional(),
});
export type AgentReport = z.infer<typeof AgentReport>;

export interface Evidence {
  spec: Pick<SandboxSpec, 'agent' | 'limits'>;
  exit: ContainerExit;
  runnerExit?: RunnerExit;
  /** Why the gateway stopped the run, if it did. */
  halt?: Halt | null;
  result?: AgentReport & { text: string };
  /** Whether the run has a diff. */
  changed?: boolean;
  hindrance?: Hindrance;
}

const INSTALL_OPENCLAUDE =
  'Its licence keeps it out of the images by default. To include it, set RUNTREE_OPENCLAUDE_VERSION and run `runtree up`.';

const RESTART_SCRIPT =
  'Its work is kept, and was not published. Give it what it lacked, and restart the task.';

/** Success needs Docker, the gateway, the runner and the agent to agree. Anything else is a failure with a cause. */
export function judge(evidence: Evidence): Failure | null {
  const fault = judgeEnding(evidence);
  return fault && withObstacles(fault, evidence.hindrance);
}

function judgeEnding(evidence: Evidence): Failure | null {
  const { spec, exit, runnerExit, halt } = evidence;
  if (halt) return failure(halt.code, halt.cause, halt.nextStep);
  const { limits } = spec;
  const reason = exit.breached ?? runnerExit?.reason;

  switch (reason) {
    case 'timeout':
      return failure(reason, `The agent was still working after ${limits.timeoutSeconds} s`);
    case 'idle_timeout':
      return failure(reason, `The agent printed nothing for ${limits.idleSeconds} s`);
    case 'output_limit':
      return failure(reason, `The agent's log grew past ${limits.outputMb} MB`);
    case 'disk_limit':
    case 'disk_full':
      return failure(reason, runnerExit?.detail ?? 'The sandbox took too much of the disk');
    case 'asked':
      return failure('unanswered', `The agent asked: ${runnerExit?.question?.text ?? ''}`);
    case 'gave_up':
      return spec.agent === 'command'
        ? failure(reason, `The script gave up: ${runnerExit?.detail ?? ''}`, RESTART_SCRIPT)
        : failure(reason, `The agent gave up: ${runnerExit?.detail ?? ''}`);
    case 'stuck':
      return failure(reason, runnerExit?.detail ?? 'The agent was stuck');
    case 'halted':
      return failure('interrupted', 'The gateway no longer knew the run');
    case 'stopped':
      return failure(
        'interrupted',
        'The sandbox was told to stop: by `runtree down`, through Docker, or by a signal from inside',
      );
    case 'image_unusable':
      return failure(
        reason,
        runnerExit?.detail ?? 'The image is unusable',
        spec.agent === 'openclaude' ? INSTALL_OPENCLAUDE : undefined,
      );
    case 'setup_failed':
      return blamedFailure(reason, runnerExit?.detail ?? 'The setup failed', evidence.hindrance);
    case 'checkout_failed':
    case 'gateway_unavailable':
      return failure(reason, runnerExit?.detail ?? 'The sandbox could not be prepared');
    case 'exited':
    case undefined: {
      const fault = reason
        ? judgeAgent(evidence)
        : failure(
            'interrupted',
            `The container was killed before the agent ended (exit code ${exit.exitCode})`,
          );
      // `oomKilled` is set for any process in the container, and an agent may well recover from losing one.
      const starved = fault && isMemorySymptom(fault) && (exit.oomKilled || runnerExit?.oomKilled);
      return starved
        ? failure('out_of_memory', `The sandbox ran out of its ${limits.memoryMb} MB of memory`)
        : fault;
    }
  }
}

function isMemorySymptom({ code }: Failure): boolean {
  return code === 'command_failed' || code === 'no_result' || code === 'interrupted';
}

function judgeAgent({ spec, exit: { exitCode }, result, changed, hindrance }: Evidence): Failure | null {
  if (spec.agent === 'command') {
    return exitCode === 0
      ? null
      : blamedFailure('command_failed', `The command exited with code ${exitCode}`, hindrance);
  }
  if (!result) {
    return failure('no_result', `The agent exited with code ${exitCode}, and no result was reported`);
  }
  if (result.failureCode) return failure(result.failureCode, `The agent reported: ${result.text}`);
  // An agent often works round one rule, but with nothing to show it has only been stopped.
  if (result.refusal && !changed) return failure('tools_refused', `Nothing was changed. ${result.refusal}`);
  return exitCode === 0
    ? null
    : failure('agent_error', `The agent answered, but exited with code ${exitCode}`);
}

// The scripts in a shell's sandbox. Only Docker can make a terminal there, so the runner starts a program that waits.
import type { Job } from '../../domain/sandbox/sandbox';
import { CHECKOUT, OUT } from '../../images/layout';

const VARIABLES = `${OUT}/shell-variables`;
const EXIT_CODE = `${OUT}/shell-exit-code`;

/** Its one line of output tells the CLI that the terminal can be opened. */
const WAIT = `export -p > ${VARIABLES} && mkfifo ${EXIT_CODE} && echo 'The shell is ready' && exit "$(< ${EXIT_CODE})"`;

export function shellJob(job: Job): Job {
  return {
    ...job,
    launch: { ...job.launch, command: ['bash', '-c', WAIT] },
    // A setup that fails is a reason to open a shell.
    setup: job.setup && 'optional',
    // The runner sees nothing of the terminal, so the worker keeps this limit.
    limits: { ...job.limits, idleSeconds: job.limits.timeoutSeconds },
  };
}

/** Starts bash with the variables that the runner gave to the program that waits. */
export function bashCommand(hasTerminal: boolean): string[] {
  // An image knows few types of terminal, and nearly every terminal understands this one.
  const term = hasTerminal ? 'TERM=xterm-256color' : '';
  return ['bash', '-c', `source ${VARIABLES} && cd ${CHECKOUT} && ${term} exec bash`];
}

/** Ends the program that waits. The runner then saves the work. */
export function leaveCommand(exitCode: number): string[] {
  return ['bash', '-c', `echo ${exitCode} > ${EXIT_CODE}`];
}

export function killCommand(pid: number): string[] {
  return ['bash', '-c', `kill ${pid}`];
}

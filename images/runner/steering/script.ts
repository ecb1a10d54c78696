import type { RunnerExit } from '../../../domain/sandbox/sandbox';
import type { Supervisor } from '../supervise';
import { serveRequests } from './socket';

const CANNOT_ASK =
  'A script cannot ask, since it could not go on from here with the answer. Use `runtree give-up`, or ask in a `human` node of a workflow.';

/** Runs a `command` task's script. One that gives up is stopped before its next line. */
export async function runScript(supervisor: Supervisor, run: () => Promise<RunnerExit>): Promise<RunnerExit> {
  let detail: string | undefined;
  await serveRequests((request) => {
    if (request.action !== 'give-up') return { refused: true, text: CANNOT_ASK };
    detail ??= request.reason;
    supervisor.stop('gave_up');
    return { text: 'You have given up.' };
  });
  const exit = await run();
  return exit.reason === 'gave_up' ? { reason: 'gave_up', detail } : exit;
}

import { RunFault } from '../../domain/run/failure';
import { readDiagnostics } from '../containers/log';
import { type RunContext, sandboxOf } from '../context';
import { containerLost } from './start';

/** Saves, in a new container on the same volume, what a runner did not live to save. */
export async function runCollector(context: RunContext): Promise<void> {
  const { run, signal } = context;
  const sandbox = sandboxOf(context, run);
  if (!(await sandbox.volumeName())) throw containerLost();
  const { collector } = sandbox;
  await sandbox.createCollector(run.spec.limits);
  await collector.start();
  const { StatusCode } = (await collector.wait({ abortSignal: signal })) as { StatusCode: number };
  if (StatusCode !== 0) {
    throw new RunFault(
      'work_unreadable',
      `The changes could not be saved: ${await readDiagnostics(collector)}`,
    );
  }
}

// `runtree up` runs for as long as the stack, so it leaves the start, with all its libraries, to a process that ends.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { PACKAGE_ROOT, type Settings } from '../../server/settings';
import type { Output } from '../output';
import { PidFile } from './pid-file';
import { outliveStopSignals } from './signals';
import type { StartOptions, StartReport } from './start';
import { stopServers, Supervisor, warnOfRestart } from './supervisor';

/** Runs the stack until it is told to stop. Agents, the gateway and a private engine outlive it. */
export async function up({ home }: Settings, { sample }: { sample: boolean }, out: Output): Promise<void> {
  const self = new PidFile(home, 'up');
  if (self.livePid()) throw new Error(`Runtree is already running from ${home}. \`runtree down\` stops it.`);
  self.record(process.pid);

  const supervisor = new Supervisor(home, warnOfRestart(out));
  const interrupted = outliveStopSignals();
  const options = JSON.stringify({ sample, json: out.json } satisfies StartOptions);
  const starter = fork(join(PACKAGE_ROOT, 'dist/cli/stack/start.js'), [options]);
  const starterEnded = once(starter, 'exit');

  try {
    await Promise.race([takeOver(starter, supervisor).then(() => interrupted), interrupted]);
    out.note(
      '\nStopping. Unless `runtree down` stops them, agents keep working, and the next start picks them up.',
    );
  } finally {
    supervisor.release();
    // It ends itself then, and not between starting a server and recording that.
    if (starter.connected) starter.disconnect();
    await starterEnded;
    await stopServers(home);
    self.remove();
  }
}

async function takeOver(starter: ChildProcess, supervisor: Supervisor): Promise<void> {
  const cutShort = once(starter, 'disconnect').then(() => [{ error: 'The start was cut short.' }]);
  const [report] = (await Promise.race([once(starter, 'message'), cutShort])) as [StartReport];
  if ('error' in report) throw new Error(report.error);
  for (const daemon of report.daemons) supervisor.watch(daemon);
}

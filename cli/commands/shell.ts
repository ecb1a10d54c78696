import type { Duplex } from 'node:stream';
import { ApiError, type RuntreeClient } from '../../client';
import { messageOf } from '../../domain/common/text';
import type { Run } from '../../domain/run/run';
import type { ProjectShellInput } from '../../domain/shell/shell';
import { EXIT } from '../exit';
import { findProjectOrRun, isRun } from '../lookup';
import { printable } from '../output';
import { parseMegabytes, parseSeconds } from '../parsers';
import { formatDuration, renderEvent, renderSummary, shortId } from '../render';
import { openSession, type Program, type Session } from '../session';
import { attach, connectToWorker } from '../shell/connection';
import { collectPorts, ForwardedPort } from '../shell/ports';
import { hasTerminal, runBash } from '../shell/terminal';
import { exitCodeOf } from '../watch';

export function addShellCommand(program: Program): void {
  program
    .command('shell')
    .description("Open a terminal in a fresh sandbox, at a run's commit or a project's base")
    .argument('<run-or-project>')
    .option('-p, --port <[local:]port>', 'reach this port of the sandbox; repeat for more', collectPorts)
    .option('--ref <ref>', "for a project: start from the remote's branch, tag or full commit id")
    .option('--timeout <duration>', 'end after this long (default: 2h)', parseSeconds)
    .option('--idle-timeout <duration>', 'end after this long unused (default: 20m)', parseSeconds)
    .option('--memory <size>', 'the memory limit, such as 8g', parseMegabytes)
    .action(async (target, { port = [], ref, timeout, idleTimeout, memory }) => {
      const session = openSession(program);
      if (session.out.json) throw new Error('A shell prints what its commands print, so it takes no --json.');
      const ports = await Promise.all(port.map((pair) => ForwardedPort.listen(pair)));
      const limits = { timeoutSeconds: timeout, idleSeconds: idleTimeout, memoryMb: memory };
      const run = await openShell(session.client, target, { ref, limits });

      const ifCutOff = `Any edits are kept: runtree diff ${shortId(run)}`;
      process.once('SIGINT', () => {
        tell(`\nThe shell is ended. ${ifCutOff}`);
        process.exit(EXIT.detached);
      });
      const finished = await useShell(session, run, ports).catch((error: unknown) => {
        throw new Error(`${messageOf(error)}\n${ifCutOff}`);
      });
      tell(renderSummary(finished, session.out.paint));
      if (finished.changes?.files) {
        tell(session.out.paint.dim(`Go on from there: runtree shell ${shortId(run)}`));
      }
      process.exitCode = exitCodeOf(finished) || (finished.exitCode ?? 0);
    });
}

async function openShell(
  client: RuntreeClient,
  target: string,
  { ref, limits }: ProjectShellInput,
): Promise<Run> {
  const found = await findProjectOrRun(client, target);
  if (!isRun(found)) return client.call('POST /projects/:id/shells', found.id, { ref, limits });
  if (ref !== undefined) throw new Error('--ref is for a project. A shell on a run begins at its commit.');
  return client.call('POST /runs/:id/shells', found.id, { limits });
}

/** Shows the run's log, and the terminal in its place once the sandbox is ready. Returns the finished run. */
async function useShell({ client, out }: Session, run: Run, ports: ForwardedPort[]): Promise<Run> {
  tell(`Opening ${shortId(run)}, ${printable(run.title)}`);
  // A run that has failed already is refused, and its log tells why.
  const link = await attach(client, run.id).catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.problem.status !== 409) throw error;
  });
  try {
    let wasReady = false;
    for await (const event of client.followEvents(run.id, 'normal')) {
      if (typeof event === 'string' || event.type === 'changes') continue;
      if (event.type === 'status' && event.data.status !== 'queued') continue;
      if (event.data.stream !== 'stdout') tell(renderEvent(event, out.paint));
      else if (link && !wasReady) {
        wasReady = true;
        tell(introduction(await client.run(run.id), ports));
        await useTerminal(link, ports);
      }
    }
    return await client.run(run.id);
  } finally {
    link?.destroy();
  }
}

async function useTerminal(link: Duplex, ports: ForwardedPort[]): Promise<void> {
  try {
    if (link.errored) throw link.errored;
    const worker = connectToWorker(link);
    for (const port of ports) port.leadTo(worker, (text) => tell(printable(text)));
    await runBash(worker);
    // The cursor may stand after a prompt.
    if (hasTerminal()) tell('');
  } catch (error) {
    tell(`\nThe terminal was lost: ${printable(messageOf(link.errored ?? error))}`);
    link.destroy();
  } finally {
    for (const port of ports) port.close();
  }
}

function introduction({ baseCommit, spec }: Run, ports: ForwardedPort[]): string {
  const { timeoutSeconds = 0, idleSeconds = 0 } = spec.type === 'sandbox' ? spec.limits : {};
  const [timeout, idle] = [timeoutSeconds, idleSeconds].map((seconds) => formatDuration(seconds * 1000));
  return [
    `The shell is ready, at commit ${baseCommit?.slice(0, 12)}.`,
    ...(hasTerminal()
      ? [
          `It ends with \`exit\`, after ${idle} unused, or after ${timeout} in all.`,
          "Edits to the checkout are kept as this run's diff. Ignored files, and all outside the checkout, are not.",
        ]
      : []),
    ...ports.map(({ url, remote }) => `Port ${remote} of the sandbox is at ${url}`),
  ].join('\n');
}

/** To stderr, so that stdout carries only what bash prints. */
function tell(text: string): void {
  process.stderr.write(text + (process.stdin.isRaw ? '\r\n' : '\n'));
}

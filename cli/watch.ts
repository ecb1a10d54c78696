import type { RunEvent, Verbosity } from '../domain/event';
import type { Run } from '../domain/run';
import { isFinal, RunStatus } from '../domain/status';
import type { RuntreeClient } from './client';
import type { WatchFlags } from './flags';
import { inert, type Output } from './output';
import { formatDuration, renderEvent, renderSummary, shortId } from './render';
import type { Session } from './session';
import { renderTree, watchTree } from './tree';

const SPINNER = '|/-\\';
const TICK_MS = 200;

export const EXIT = { failed: 1, error: 2, cancelled: 3, detached: 130, readerLeft: 141 };

/** Shows a run's events under a live status line, then its summary. Returns the finished run. */
export async function watchRun(
  client: RuntreeClient,
  run: Run,
  out: Output,
  verbosity: Verbosity,
): Promise<Run> {
  let { status } = run;
  let since = Date.parse(run.startedAt ?? run.createdAt);
  let connected = true;
  let ticks = 0;
  const ticker = setInterval(() => {
    const state = connected ? status : 'reconnecting; the run goes on';
    out.status(
      out.paint.dim(
        `${SPINNER.charAt(ticks++ % SPINNER.length)} ${state} ${formatDuration(Date.now() - since)}  (Ctrl-C detaches)`,
      ),
    );
  }, TICK_MS);

  let previousText = '';
  try {
    for await (const event of client.followEvents(run.id, verbosity)) {
      if (typeof event === 'string') {
        connected = event === 'connected';
      } else if (event.type === 'status') {
        status = RunStatus.catch(status).parse(event.data.status);
        if (!isFinal(status)) since = Date.parse(event.at);
      } else if (!out.json && !repeatsItself(event, previousText)) {
        out.note(renderEvent(event, out.paint));
        if (event.type === 'message' || event.type === 'error') previousText = event.text;
      }
    }
  } finally {
    clearInterval(ticker);
    out.status('');
  }

  const finished = await client.run(run.id);
  out.result(finished, (paint) => `\n${renderSummary(finished, paint)}`);
  return finished;
}

/** An agent's result is usually its last message again, and the summary counts the changes. */
function repeatsItself({ type, text }: RunEvent, previousText: string): boolean {
  return type === 'changes' || (type === 'result' && text === previousText);
}

export function exitCodeOf({ status }: Run): number {
  return status === 'failed' || status === 'cancelled' ? EXIT[status] : 0;
}

function howToReturn(run: Run): string {
  return `  Follow it:  runtree ${run.kind === 'workflow' ? 'tree' : 'logs'} -f ${shortId(run)}\n  Cancel it:  runtree cancel ${shortId(run)}`;
}

/** From now on, Ctrl-C leaves the run going. */
export function detachOnInterrupt(run: Run, out: Output): void {
  process.once('SIGINT', () => {
    out.status('');
    out.note(`\nDetached. Run ${shortId(run)} goes on.\n${howToReturn(run)}`);
    process.exit(EXIT.detached);
  });
}

/** Stays with a run until it ends, and exits with its result. */
export async function follow({ client, out }: Session, run: Run, verbosity: Verbosity): Promise<void> {
  detachOnInterrupt(run, out);
  if (run.kind !== 'workflow') {
    process.exitCode = exitCodeOf(await watchRun(client, run, out, verbosity));
    return;
  }
  const tree = await watchTree(client, run.id, out);
  out.result(tree, (paint) => `\n${renderTree(tree, paint)}\n\n${renderSummary(tree, paint)}`);
  process.exitCode = exitCodeOf(tree);
}

/** Announces a run that has just been started, and follows it unless told to detach. */
export async function attend(session: Session, run: Run, { detach, verbosity }: WatchFlags): Promise<void> {
  const started = `Started run ${shortId(run)} (attempt ${run.attempt}): ${inert(run.title)}`;
  if (detach) return session.out.result(run, () => `${started}\n${howToReturn(run)}`);
  session.out.note(started);
  await follow(session, run, verbosity);
}

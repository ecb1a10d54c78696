import type { RunEvent, Verbosity } from '../domain/run/event';
import { describeWait } from '../domain/run/queue';
import type { Run } from '../domain/run/run';
import { isFinal, RunStatus } from '../domain/run/status';
import { renderItems } from './batch-views';
import { EXIT } from './exit';
import type { WatchFlags } from './flags';
import { printable, type Output } from './output';
import { QuestionPrompter } from './questions';
import { formatDuration, formatTotalCost, renderEvent, renderSummary, shortId } from './render';
import type { Session } from './session';
import { renderTree, watchTree } from './tree';
import { watchBatch } from './watch-batch';

const SPINNER = '|/-\\';
const TICK_MS = 200;
const COST_EVERY_MS = 1500;

/** Shows a run, and what takes over from it: an attempt after a provider's limit, or a review. Returns the last, finished. */
export async function watchAttempts(session: Session, run: Run, verbosity: Verbosity): Promise<Run> {
  const { client, out } = session;
  detachOnInterrupt(run, out);
  const finished = await watchRun(session, run, verbosity);
  if (finished.continuedInRunId) {
    out.note(`\n${renderSummary(finished, out.paint)}\n`);
    const next = await client.run(finished.continuedInRunId);
    if (next.kind !== 'workflow') return watchAttempts(session, next, verbosity);
    await follow(session, next, verbosity);
    return client.run(next.id);
  }
  out.result(finished, (paint) => `\n${renderSummary(finished, paint)}`);
  return finished;
}

/** Shows a run's events under a live status line. Returns the finished run. */
export async function watchRun(
  { client, out }: Session,
  run: Run,
  verbosity: Verbosity,
  shows: (event: RunEvent) => boolean = () => true,
): Promise<Run> {
  let { status, queue } = run;
  let since = Date.parse(run.startedAt ?? run.createdAt);
  let connected = true;
  let ticks = 0;
  let cost = '';
  const meter = setInterval(() => {
    const show = (latest: Run): void => {
      cost = latest.usage.calls > 0 ? `, cost ${formatTotalCost(latest)}` : '';
      queue = latest.queue;
    };
    if (out.isLive) client.run(run.id).then(show, () => undefined);
  }, COST_EVERY_MS);
  const ticker = setInterval(() => {
    const state = connected ? status : 'reconnecting; the run goes on';
    const place = queue && (status === 'queued' || run.kind === 'workflow') ? `, place ${queue.place}` : '';
    out.status(
      out.paint.dim(
        `${SPINNER.charAt(ticks++ % SPINNER.length)} ${state} ${formatDuration(Date.now() - since)}${place}${cost}  (Ctrl-C detaches)`,
      ),
    );
  }, TICK_MS);

  const questions = new QuestionPrompter(client, out);
  let previousText = '';
  try {
    for await (const event of client.followEvents(run.id, verbosity)) {
      if (typeof event === 'string') {
        connected = event === 'connected';
      } else if (event.type === 'status') {
        status = RunStatus.catch(status).parse(event.data.status);
        if (!isFinal(status)) since = Date.parse(event.at);
        if (status !== 'waiting') questions.update([]);
      } else if (event.type === 'question') {
        const latest = await client.run(run.id).catch(() => undefined);
        if (latest && latest.question?.id === event.data.id) questions.update([latest]);
        else if (!out.json) out.note(renderEvent(event, out.paint));
      } else if (!out.json && shows(event) && !isRedundant(event, previousText)) {
        out.note(renderEvent(event, out.paint));
        if (event.type === 'message' || event.type === 'error') previousText = event.text;
      }
    }
  } finally {
    questions.update([]);
    clearInterval(ticker);
    clearInterval(meter);
    out.status('');
  }

  return client.run(run.id);
}

/** An agent's result is usually its last message again, and the summary counts the changes. */
function isRedundant({ type, text }: RunEvent, previousText: string): boolean {
  return type === 'changes' || (type === 'result' && text === previousText);
}

export function exitCodeOf({ status }: Run): number {
  return status === 'failed' || status === 'cancelled' ? EXIT[status] : 0;
}

function followAndCancelHints(run: Run): string {
  const follows = run.spec.type === 'batch' ? 'watch' : run.kind === 'workflow' ? 'tree -f' : 'logs -f';
  return `  Follow it:  runtree ${follows} ${shortId(run)}\n  Cancel it:  runtree cancel ${shortId(run)}`;
}

/** From now on, Ctrl-C leaves the run going. */
export function detachOnInterrupt(run: Run, out: Output): void {
  process.removeAllListeners('SIGINT').once('SIGINT', () => {
    out.status('');
    out.note(`\nDetached. Run ${shortId(run)} goes on.\n${followAndCancelHints(run)}`);
    process.exit(EXIT.detached);
  });
}

/** Shows a run until it ends, and sets the exit code from its result. */
export async function follow({ client, out }: Session, run: Run, verbosity: Verbosity): Promise<void> {
  if (run.kind !== 'workflow') {
    process.exitCode = exitCodeOf(await watchAttempts({ client, out }, run, verbosity));
    return;
  }
  detachOnInterrupt(run, out);
  if (run.spec.type === 'batch') {
    const { run: ended, batch } = await watchBatch({ client, out }, run);
    out.result(
      { ...ended, batch },
      (paint) => `\n${renderItems(ended, batch, paint)}\n\n${renderSummary(ended, paint)}`,
    );
    process.exitCode = exitCodeOf(ended);
    return;
  }
  const tree = await watchTree(client, run.id, out);
  out.result(tree, (paint) => `\n${renderTree(tree, paint)}\n\n${renderSummary(tree, paint)}`);
  process.exitCode = exitCodeOf(tree);
}

/** Announces a run that has just been started, and follows it unless told to detach. */
export async function announceAndFollow(session: Session, run: Run, flags: WatchFlags): Promise<void> {
  const wait = run.queue ? `\n  ${describeWait(run.queue)}` : '';
  const started = `Started run ${shortId(run)} (attempt ${run.attempt}): ${printable(run.title)}${wait}`;
  if (flags.detach) return session.out.result(run, () => `${started}\n${followAndCancelHints(run)}`);
  session.out.note(started);
  await follow(session, run, flags.verbosity);
}

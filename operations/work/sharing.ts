// Runs that need the same from git share one call. Starting a program costs the worker several times what git then does.
import { hash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { MB } from '../../domain/common/text';
import { unlessAborted } from '../../domain/common/unless-aborted';
import { git, gitAgrees } from '../../integrations/git/command';

const KEEP_MS = 10 * 60_000;
const MAX_KEPT_BYTES = 32 * MB;
/** About what an answer takes beside its content. */
const BYTES_PER_ANSWER = 1024;
/** So that a call which hangs does not hold up those after it. */
const MAX_WAIT_MS = 250;

/** A repository. It shares answers with the others that borrow from its mirror, and so only within one project. */
export interface Borrower {
  repo: string;
  mirror?: string;
  signal: AbortSignal;
}

/** Undefined for an answer that failed or was not kept. */
const kept = new Map<string, Promise<{ answer: unknown } | undefined>>();
let room = MAX_KEPT_BYTES;

/** For an answer that `question` fixes, as the ids of git's objects do. One whose size is `Infinity` is not shared. */
export async function remembered<Answer>(
  { mirror, signal }: Omit<Borrower, 'repo'>,
  question: unknown[],
  workOut: () => Promise<Answer>,
  bytesOf: (answer: Answer) => number = (answer) => (typeof answer === 'string' ? answer.length : 0),
): Promise<Answer> {
  if (!mirror) return workOut();
  const key = keyOf([mirror, question]);
  const pending = kept.get(key);
  const earlier = pending && (await unlessAborted(pending, signal));
  if (earlier) return earlier.answer as Answer;

  const forget = (): undefined => void kept.delete(key);
  const keep = (answer: Answer): { answer: Answer } | undefined => {
    const bytes = bytesOf(answer) + BYTES_PER_ANSWER;
    if (bytes > room) return forget();
    room -= bytes;
    setTimeout(() => {
      room += bytes;
      forget();
    }, KEEP_MS).unref();
    return { answer };
  };
  const working = workOut();
  kept.set(key, working.then(keep, forget));
  return working;
}

/** For a command that names commits only by their ids. */
export function rememberedGit(args: string[], { repo, signal, mirror }: Borrower): Promise<string> {
  return remembered({ mirror, signal }, ['prints', args], () => git(args, { repo, signal }));
}

/** The same, for one that answers with its exit code. */
export function rememberedAgreement(args: string[], { repo, signal, mirror }: Borrower): Promise<boolean> {
  return remembered({ mirror, signal }, ['agrees', args], () => gitAgrees(args, { repo, signal }));
}

interface Call {
  answer: Promise<unknown>;
  hasBegun: boolean;
  callers: number;
  stop: AbortController;
}

const latestCalls = new Map<string, Call>();

/**
 * For an answer that changes, such as a branch's head. Nobody gets one that was asked for before they came: those who
 * come during a call share the next. A call is aborted once all of its callers are.
 */
export async function askAfresh<Answer>(
  question: unknown[],
  ask: (signal: AbortSignal) => Promise<Answer>,
  signal: AbortSignal,
): Promise<Answer> {
  const key = keyOf(question);
  const latest = latestCalls.get(key);
  const call = latest && !latest.hasBegun ? latest : callAfter(latest, ask);
  latestCalls.set(key, call);
  call.callers++;
  try {
    return (await unlessAborted(call.answer, signal)) as Answer;
  } finally {
    if (--call.callers === 0) {
      call.stop.abort();
      if (latestCalls.get(key) === call) latestCalls.delete(key);
    }
  }
}

function callAfter(earlier: Call | undefined, ask: (signal: AbortSignal) => Promise<unknown>): Call {
  const stop = new AbortController();
  const turn = earlier && Promise.race([earlier.answer, delay(MAX_WAIT_MS)]);
  const answer = Promise.allSettled([turn]).then(() => {
    call.hasBegun = true;
    return ask(stop.signal);
  });
  const call: Call = { answer, hasBegun: false, callers: 0, stop };
  return call;
}

function keyOf(question: unknown[]): string {
  return hash('sha256', JSON.stringify(question));
}

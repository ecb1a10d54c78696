// A verification or a combination that gives no verdict says nothing about any item. It is tried again, a few times.
import { type Failure, failure, type FailureCode } from '../run/failure';
import { isOutage } from '../run/outage';
import type { Move } from './moves';
import type { Row } from './rows';

/** These come from settings that the batch has frozen. */
const LASTING: FailureCode[] = ['config_invalid', 'nothing_to_verify', 'image_unusable'];

/** In seconds, one before each further try. */
function pausesAfter({ code }: Failure): number[] {
  if (isOutage(code)) return [5, 60, 300, 1800, 3600];
  return LASTING.includes(code) ? [] : [2, 20];
}

/** `next`, once the pause after the last of the `fruitless` tries is over. */
export function tryAgain(what: string, fruitless: Row[], now: number, next: Move): Move {
  const last = fruitless.at(-1);
  if (!last) return next;
  const pause = pausesAfter(causeOf(last))[fruitless.length - 1];
  if (pause === undefined) return stall(what, last);
  const until = (last.finishedAt ?? now) + pause * 1000;
  return now < until ? { type: 'wait', until } : next;
}

export function stall(what: string, last: Row): Move {
  const cause = causeOf(last);
  return { type: 'stall', failure: { ...cause, message: `${what} gave no verdict. ${cause.message}` } };
}

function causeOf(row: Row): Failure {
  return row.failure ?? failure('interrupted', 'It was cancelled', 'Replay the batch.');
}

/** The tries since the last one that succeeded. */
export function sinceLastSuccess(tries: Row[]): Row[] {
  return tries.slice(tries.findLastIndex(({ status }) => status === 'succeeded') + 1);
}

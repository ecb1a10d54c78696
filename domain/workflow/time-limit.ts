import { createContext, Script } from 'node:vm';

const TIME_LIMIT_MS = 1000;

const callTask = new Script('task()');
const context = createContext({});

/** A user's pattern can backtrack for ever on an agent's text, and only a VM's timeout can interrupt that. */
export function withinTimeLimit<Result>(task: () => Result): Result {
  return callTask.runInContext(Object.assign(context, { task }), { timeout: TIME_LIMIT_MS }) as Result;
}

import { setMaxListeners } from 'node:events';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { Dice } from './dice';
import { inflict, planFaults } from './faults';
import { KINDS_OF_JOB, planLoad, prepareLoad } from './load';
import { User } from './user';
import { startRemote, startWitness } from './witnesses';

const FAULTS_PER_JOB = 3;
/** Jobs begin this long before the last fault, so that it can still hit them. */
const LAST_JOB_MS = 15_000;
const SETTLE_SECONDS = 300;

/**
 * Puts a new stack through a load and faults, lets it settle, and leaves it running for the checker.
 * The seed fixes what happens when. Where each process is at that moment is up to the machine.
 */
export async function playRound({ seed, faults: count, signal = new AbortController().signal }) {
  const dice = new Dice(seed);
  const faults = planFaults(dice, count);
  const jobCount = Math.max(Math.round(count / FAULTS_PER_JOB), KINDS_OF_JOB);
  const jobs = planLoad(dice, jobCount, Math.max(faults.at(-1).atMs - LAST_JOB_MS, 0));

  const stack = await new Stack(undefined, { RUNTREE_SLOTS: '8' }).up();
  const api = await stack.newWorkspace();
  const witness = await startWitness();
  const remote = await startRemote();
  const over = new AbortController();
  const ended = AbortSignal.any([signal, over.signal]);
  setMaxListeners(0, ended);
  const user = new User(api, ended);
  const load = await prepareLoad(api, user, { witness, remote });

  const dispose = async () => {
    over.abort();
    for (const each of [stack, load, witness, remote]) await each[Symbol.asyncDispose]();
  };

  let isCarried = false;
  const carrying = load.carry(jobs).finally(() => (isCarried = true));
  try {
    await inflict(stack, faults, signal);
    const hasSettled = () => signal.aborted || (isCarried && isIdle(stack, api));
    // What has not, the checker names.
    await until('the stack to settle', hasSettled, SETTLE_SECONDS).catch(() => {});
    signal.throwIfAborted();
  } catch (error) {
    await dispose();
    throw error;
  }
  over.abort();
  return {
    stack,
    api,
    user,
    witness,
    remote,
    faults,
    model: load.model,
    brokenJobs: await carrying,
    [Symbol.asyncDispose]: dispose,
  };
}

async function isIdle(stack, api) {
  const { items } = await api.get('/runs?status=queued,running,waiting&limit=1');
  return items.length === 0 && (await stack.resources()).length === 0;
}

import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { Stack } from '../support/stack';
import { Dice } from './dice';
import { inflict, planWaves, possibleFaults } from './faults';
import { Interruptions } from './interruptions';
import { KINDS_OF_JOB, planLoad, prepareLoad } from './load';
import { firstMachine, secondMachine } from './machines';
import { User } from './user';
import { startRemote, startWitness } from './witnesses';

const SLOTS = 8;
const FAULTS_PER_JOB = 12;
/** The last waves hit what is still under way. */
const WAVES_WITHOUT_NEW_JOBS = 4;
/** Between two waves. All that is open may be waiting for a person, or for a retry. */
const LONGEST_CALM_MS = 20_000;
const LOOK_MS = 1000;
/** A busy machine is slow, but only a stuck one records nothing for this long. */
const STANDSTILL_MS = 180_000;
/** For a loop that records without end. */
const LONGEST_SETTLING_MS = 30 * 60_000;

/**
 * Puts a new stack through a load and faults, lets it settle, and leaves it running for the checker.
 * The seed fixes what happens when. Where each process is at that moment is up to the machine.
 */
export async function playRound({ seed, faults: count, engines = 1, signal = new AbortController().signal }) {
  const started = [];
  const own = (thing) => (started.unshift(thing), thing);
  const over = new AbortController();
  const dispose = async () => {
    over.abort();
    for (const each of started) await each[Symbol.asyncDispose]();
  };

  try {
    const stack = await own(new Stack(undefined, { RUNTREE_SLOTS: String(SLOTS / engines) })).up();
    const machines = [firstMachine(stack), ...(engines > 1 ? [own(await secondMachine(stack))] : [])];
    const api = await stack.newWorkspace();
    const witness = own(await startWitness());
    const remote = own(await startRemote());
    const ended = AbortSignal.any([signal, over.signal]);
    setMaxListeners(0, ended);
    const user = new User(api, ended);
    const { model, carry } = own(await prepareLoad(api, user, { witness, remote }));
    const round = { stack, machines, api, user, witness, remote, model, interruptions: new Interruptions() };

    const dice = new Dice(seed);
    const waves = planWaves(dice, count, possibleFaults(round));
    const jobCount = Math.max(Math.round(count / FAULTS_PER_JOB), KINDS_OF_JOB);
    const jobs = planLoad(dice, jobCount, Math.max(waves.length - WAVES_WITHOUT_NEW_JOBS, 1));

    const carrying = [];
    for (const [index, wave] of waves.entries()) {
      carrying.push(carry(jobs.filter((job) => job.wave === index)));
      await backAtWork(round, signal);
      await inflict(wave, signal);
    }
    let isCarried = false;
    const carried = Promise.all(carrying).finally(() => (isCarried = true));
    await settle(round, () => isCarried, signal);
    over.abort();
    const brokenJobs = (await carried).flat();
    return { ...round, faults: waves.flat(), jobs, brokenJobs, [Symbol.asyncDispose]: dispose };
  } catch (error) {
    await dispose();
    throw error;
  }
}

async function progressOf(stack) {
  const [progress] = await stack.sql(`SELECT
    coalesce(sum(last_seq), 0)::int AS events,
    count(*) FILTER (WHERE finished_at IS NULL)::int AS open,
    count(*) FILTER (WHERE finished_at IS NOT NULL AND container_id IS NOT NULL)::int AS ended,
    count(*) FILTER (WHERE status = 'queued')::int AS queued
    FROM runs`);
  return progress;
}

/** Waits until sandboxes end again and the queue is short, so that the faults keep the pace of the machine. */
async function backAtWork({ stack }, signal) {
  let first;
  for (const deadline = Date.now() + LONGEST_CALM_MS; Date.now() < deadline;) {
    await delay(LOOK_MS, undefined, { signal });
    const now = await progressOf(stack).catch(() => undefined);
    first ??= now;
    if (now && (now.open === 0 || now.ended > first.ended) && now.queued <= SLOTS) return;
  }
}

/** Returns once all is done, or nothing moves any more. What is left then, the checker names. */
async function settle({ stack, machines, api }, isCarried, signal) {
  const look = async () => {
    const { open, events } = await progressOf(stack);
    if (!isCarried() || open > 0) return { events };
    await api.get('/me');
    const left = await Promise.all(machines.map((machine) => machine.sandboxes()));
    return { events, isDone: left.flat().length === 0 };
  };

  const deadline = Date.now() + LONGEST_SETTLING_MS;
  let last = { at: Date.now(), events: undefined };
  while (Date.now() < Math.min(last.at + STANDSTILL_MS, deadline)) {
    const { events, isDone } = await look().catch(() => last);
    if (isDone) return;
    if (events !== last.events) last = { at: Date.now(), events };
    await delay(LOOK_MS, undefined, { signal });
  }
}

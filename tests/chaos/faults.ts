import { spawnSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { parseFrame } from '../../activities/containers/frame-events';
import { readDiagnostics } from '../../activities/containers/log';
import { GATEWAY_SOCKET } from '../../images/layout';
import { until } from '../support/until';

const LARGEST_WAVE = 36;
/** The faults of a wave begin within this time. */
const WAVE_MS = 6000;
/** The longest outlast a heartbeat's, a workflow task's and an idle transaction's time limit. */
const FREEZES_MS = [100, 200, 300, 500, 700, 1000, 1500, 2000, 4000, 7000];
/** A restart ends runs, and most jobs should end as they would without faults. */
const FAULTS_PER_RESTART = 50;
const BACK_SECONDS = 300;

/**
 * What can go wrong. `strike` returns once the fault is over.
 * The faults of one `lane` come one after the other, and those of different lanes overlap.
 */
export function possibleFaults({ stack, machines, interruptions }) {
  const ofProcess = (target, send, lane = target) => {
    const reach = (signal) => until(`${target} to be back`, () => send(signal), BACK_SECONDS);
    const freeze = async ({ frozenMs }) => {
      await reach('SIGSTOP');
      await delay(frozenMs);
      await send('SIGCONT');
    };
    return [
      { target, lane, kind: 'kill', strike: () => reach('SIGKILL') },
      { target, lane, kind: 'freeze', strike: freeze },
    ];
  };
  const each = [
    ...ofProcess('api', (signal) => send(stack.pid('api'), signal)),
    ...ofProcess('temporal', (signal) => send(stack.pid('temporal'), signal)),
    ...ofProcess('postgres', (signal) => sendToFamily(stack.pid('postgres'), signal)),
    ...machines.flatMap((machine) => [
      ...ofProcess('worker', (signal) => send(machine.workerPid, signal), `worker of ${machine.name}`),
      ...ofProcess('gateway', (signal) => sendInside(machine.gateway, signal), machine.name),
    ]),
    {
      target: 'warm sandbox',
      lane: 'pool',
      kind: 'kill',
      strike: () => until('a warm sandbox', () => killWaiting(machines, interruptions), BACK_SECONDS),
    },
  ];
  // A killed Node.js or Temporal takes seconds of CPU to start again, in which it does no work that a fault could hit.
  const cheap = each.filter(
    ({ kind, target }) => kind === 'freeze' || ['gateway', 'warm sandbox'].includes(target),
  );
  const rare = machines
    .filter(({ engine }) => engine)
    .flatMap((machine) =>
      ['stop', 'crash'].map((kind) => ({
        target: 'docker',
        lane: machine.name,
        kind,
        strike: async () => interruptions.restarts.push(await restartDocker(machine, kind)),
      })),
    );
  return { each, common: [...each, ...cheap], rare };
}

/** In waves, so that faults overlap, and the stack still gets work done in between. */
export function planWaves(dice, count, { each, common, rare }) {
  const kinds = [...dice.deal(each, each.length), ...dice.deal(common, count)].slice(0, count);
  const restarts = rare.length > 0 ? dice.deal(rare, Math.floor(count / FAULTS_PER_RESTART)) : [];
  for (const [index, restart] of restarts.entries()) {
    kinds[Math.floor(dice.between(index + 0.3, index + 1) * FAULTS_PER_RESTART)] = restart;
  }
  const freezes = dice.deal(FREEZES_MS, count);
  const faults = kinds.map((fault, index) => ({
    ...fault,
    atMs: dice.between(0, WAVE_MS),
    frozenMs: freezes[index],
  }));

  const waves = [];
  while (faults.length > 0) {
    const wave = faults.splice(0, Math.ceil(dice.between(0, LARGEST_WAVE)));
    waves.push(wave.sort((one, other) => one.atMs - other.atMs));
  }
  return waves;
}

/** Notes on each fault when it came. One whose target is down or frozen waits for it, so that none misses. */
export async function inflict(wave, signal) {
  const began = Date.now();
  const follow = async (lane) => {
    for (const fault of wave.filter((each) => each.lane === lane)) {
      await delay(Math.max(began + fault.atMs - Date.now(), 0), undefined, { signal });
      fault.from = new Date();
      await fault.strike(fault);
      fault.to = new Date();
    }
  };
  // Nothing may stay frozen, whichever of them fails.
  const ends = await Promise.allSettled([...new Set(wave.map(({ lane }) => lane))].map(follow));
  for (const end of ends) if (end.status === 'rejected') throw end.reason;
}

/** The oldest, which is the next to be claimed. Returns whether there was one. */
async function killWaiting(machines, { killed }) {
  const ofMachine = async (machine) =>
    (await machine.waiting().catch(() => [])).slice(-1).map((each) => ({ machine, ...each }));
  const candidates = (await Promise.all(machines.map(ofMachine))).flat();
  if (candidates.length === 0) return false;
  const { machine, id, name } = candidates[killed.size % candidates.length];
  killed.add(id);
  // By its name, which it loses once it is a run's.
  await machine.docker.getContainer(name).kill();
  return true;
}

/** Returns what the checker needs to know of it. */
async function restartDocker(machine, how) {
  const containers = await machine.containers();
  const exited = containers.filter(({ State }) => State === 'exited').map(({ Id }) => Id);
  const printed = new Map();
  for (const { Id } of containers) printed.set(Id, await lastNumberIn(machine.docker.getContainer(Id)));

  const from = Date.now();
  await machine.engine[how]();
  await machine.engine.start();
  return { engine: machine.name, from, to: Date.now(), printed, exited };
}

/** The load's commands number their lines. */
async function lastNumberIn(container) {
  const tail = await readDiagnostics(container, { stdout: true }).catch(() => '');
  const frames = tail.split('\n').map((line) => parseFrame(line));
  const last = frames.findLast((frame) => frame?.kind === 'stdout');
  return Number(last?.more?.at(-1) ?? last?.text) || 0;
}

function send(pid, signal) {
  try {
    return pid !== undefined && process.kill(pid, signal);
  } catch (error) {
    if (error.code === 'ESRCH') return false;
    throw error;
  }
}

function sendToFamily(parent, signal) {
  // So that it forks no child behind the listing.
  if (!send(parent, 'SIGSTOP')) return false;
  const children = spawnSync('ps', ['-o', 'pid=', '--ppid', String(parent)], { encoding: 'utf8' }).stdout;
  for (const child of children.match(/\d+/g) ?? []) send(Number(child), signal);
  return send(parent, signal);
}

/** Docker would take a kill through its own API for an operator's wish, and not for a crash.
 * A gateway that does not answer yet is spared, or it might never come back. */
async function sendInside(container, signal) {
  // A runc that was frozen as it started a program would block the exec that thaws it.
  const script = `[ ${signal} = SIGCONT ] || curl --silent --max-time 2 --unix-socket ${GATEWAY_SOCKET} http://gateway > /dev/null || exit
    echo reached
    for process in /proc/[0-9]*; do
      pid=\${process#/proc/}
      read -r name < $process/comm && [[ $pid != $$ && $name != runc* ]] && kill -s ${signal} $pid
    done`;
  const exec = await container.exec({
    Cmd: ['bash', '-c', script],
    AttachStdout: true,
  });
  return (await text(await exec.start({}))).includes('reached');
}

// How long one short run takes on a machine with nothing else to do.
import assert from 'node:assert/strict';
import { Stack } from '../tests/support/stack';
import { runBare } from './floor';
import { interleaved, msRow, type Row, timed } from './measure';
import { untilCpuIsIdle } from './processes';
import { openSandcastle } from './sandcastle';
import { msToFirstLine, watch } from './watch';

const HELLO = 'echo hello';
const GIT = "git -c safe.directory='*' -c user.name=Bench -c user.email=bench@example.com";
const COMMIT = `echo one > one.txt && ${GIT} add one.txt && ${GIT} commit --message=One`;

/** Otherwise one side would pay for what the other left to do, such as starting the next warm sandbox. */
const ROUNDS = { rounds: 21, warmUp: 5, before: untilCpuIsIdle };

const coldStack = (): Promise<Stack> => new Stack(undefined, { RUNTREE_WARM_SANDBOXES: '0' }).up();

export async function firstLine(): Promise<Row[]> {
  await using warmStack = await new Stack().up();
  await using otherStack = await coldStack();
  await using peer = await openSandcastle();
  const on = async ({ admin }: Stack) => {
    const task = await admin.task(HELLO);
    return () => msToFirstLine(admin, task);
  };
  const { warm, cold, bare, sandcastle } = await interleaved(ROUNDS, {
    warm: await on(warmStack),
    cold: await on(otherStack),
    async bare() {
      let arrived;
      const began = performance.now();
      await runBare(HELLO, () => (arrived ??= performance.now()));
      return arrived - began;
    },
    sandcastle: async () => (await peer.run(HELLO)).firstLine,
  });
  return [
    msRow('Request to first line, against a bare container', warm, bare, 1),
    msRow('… with no warm sandbox', cold, bare),
    msRow('Request to first line, against Sandcastle', warm, sandcastle, 0.7),
    msRow('… with no warm sandbox', cold, sandcastle),
  ];
}

export async function oneFile(): Promise<Row[]> {
  await using warmStack = await new Stack().up();
  await using otherStack = await coldStack();
  await using peer = await openSandcastle();
  const on = async ({ admin }: Stack) => {
    const task = await admin.task(COMMIT);
    return async () => {
      let run;
      const ms = await timed(async () => {
        run = await admin.startAt(`/tasks/${task.id}/runs`);
        await watch(admin, run.id);
      });
      assert.match(String(await run.diff()), /^\+one$/m);
      return ms;
    };
  };
  const { warm, cold, sandcastle } = await interleaved(ROUNDS, {
    warm: await on(warmStack),
    cold: await on(otherStack),
    sandcastle: async () => (await peer.run(COMMIT)).end,
  });
  return [
    msRow('A job that commits one file, against Sandcastle', warm, sandcastle, 1),
    msRow('… with no warm sandbox', cold, sandcastle),
  ];
}

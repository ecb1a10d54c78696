// Where a benchmark's CPU time goes.
import { cpus } from 'node:os';
import type { Stack } from '../tests/support/stack';
import type { Row } from './measure';
import { familyOf } from './processes';
import { sum } from '../domain/common/sum';

const SERVERS = {
  worker: 'the worker, with git',
  temporal: 'Temporal',
  postgres: 'Postgres',
  api: 'the API',
};

/** CPU milliseconds for each of the `count` things that `work` does, by who spends them. */
export async function profile(stack: Stack, count: number, work: () => Promise<unknown>): Promise<Row[]> {
  const read = (): number[] => {
    const servers = Object.keys(SERVERS).map((name) =>
      sum(familyOf([stack.pid(name)]).map(({ cpuMs }) => cpuMs)),
    );
    const all = sum(cpus().map(({ times }) => times.user + times.nice + times.sys + times.irq));
    return [...servers, all - sum(servers)];
  };
  const before = read();
  await work();
  const after = read();
  return [...Object.values(SERVERS), 'all else'].map((who, index) => ({
    what: `… CPU time of ${who}`,
    unit: 'ms',
    ours: (after[index] - before[index]) / count,
  }));
}

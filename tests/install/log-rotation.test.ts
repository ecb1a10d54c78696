import { appendFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MAX_LOG_BYTES, renameIfFull, rotateIfFull } from '../../cli/stack/logs';
import { stopServers, Supervisor } from '../../cli/stack/supervisor';
import { scratch } from '../support/repo';
import { until } from '../support/until';

const read = (file) => readFileSync(file, 'utf8');

test.each([rotateIfFull, renameIfFull])(
  'a full log is moved aside whole, and three older ones are kept: %p',
  (rotate) => {
    const folder = scratch();
    const log = join(folder, 'api.log');

    for (const line of ['first\n', 'second\n', 'third\n', 'fourth, which is far too long\n', 'new\n']) {
      appendFileSync(log, line, { mode: 0o600 });
      rotate(log, 5);
    }

    expect(Object.fromEntries(readdirSync(folder).map((name) => [name, read(join(folder, name))]))).toEqual({
      'api.log': 'new\n',
      'api.log.1': 'fourth, which is far too long\n',
      'api.log.2': 'third\n',
      'api.log.3': 'second\n',
    });
    expect(statSync(`${log}.1`).mode & 0o777).toBe(0o600);
  },
);

test('a supervised server starts with a new log if its own is full, and goes on writing after a rotation', async () => {
  const home = scratch();
  const log = join(home, 'logs/api.log');
  const script = `head -c ${MAX_LOG_BYTES} /dev/zero; until [ ! -s ${log} ]; do sleep 0.05; done; echo later; sleep 1000`;
  mkdirSync(join(home, 'logs'));
  writeFileSync(log, Buffer.alloc(MAX_LOG_BYTES + 1));
  const supervisor = new Supervisor(home, () => {});
  try {
    await supervisor.keep({
      name: 'api',
      command: ['bash', '-c', script],
      isReady: async () => statSync(log).size === MAX_LOG_BYTES,
    });

    await until('a line in the emptied log', () => read(log) === 'later\n');
    expect([1, 2].map((age) => statSync(`${log}.${age}`).size)).toEqual([MAX_LOG_BYTES, MAX_LOG_BYTES + 1]);
  } finally {
    supervisor.release();
    await stopServers(home);
  }
});

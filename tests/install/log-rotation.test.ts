import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { MAX_LOG_BYTES, rotateIfFull } from '../../cli/stack/logs';
import { stopServers, Supervisor } from '../../cli/stack/supervisor';
import { scratch } from '../support/repo';
import { until } from '../support/until';

const read = (file) => readFileSync(file, 'utf8');

test('a full log is moved aside, and three older ones are kept', () => {
  const folder = scratch();
  const log = join(folder, 'api.log');

  for (const line of ['first\n', 'second\n', 'third\n', 'fourth\n', 'new\n']) {
    appendFileSync(log, line);
    rotateIfFull(log, 5);
  }

  expect(Object.fromEntries(readdirSync(folder).map((name) => [name, read(join(folder, name))]))).toEqual({
    'api.log': 'new\n',
    'api.log.1': 'fourth\n',
    'api.log.2': 'third\n',
    'api.log.3': 'second\n',
  });
  expect(statSync(`${log}.1`).mode & 0o777).toBe(0o600);
});

test('a log that cannot be copied stays whole', () => {
  const log = join(scratch(), 'api.log');
  writeFileSync(log, 'precious\n');
  mkdirSync(`${log}.draft`);

  expect(() => rotateIfFull(log, 5)).toThrow('EISDIR');
  expect(read(log)).toBe('precious\n');
});

test('a supervised server goes on writing to its log after a rotation', async () => {
  const home = scratch();
  const log = join(home, 'logs/api.log');
  const script = `head -c ${MAX_LOG_BYTES} /dev/zero; until [ -e ${log}.1 ]; do sleep 0.05; done; echo later; sleep 1000`;
  const supervisor = new Supervisor(home, () => {});
  try {
    await supervisor.keep({
      name: 'api',
      command: ['bash', '-c', script],
      isReady: async () => statSync(log).size === MAX_LOG_BYTES,
    });

    await until('a line in the emptied log', () => existsSync(`${log}.1`) && read(log) === 'later\n');
    expect(statSync(`${log}.1`).size).toBe(MAX_LOG_BYTES);
  } finally {
    supervisor.release();
    await stopServers(home);
  }
});

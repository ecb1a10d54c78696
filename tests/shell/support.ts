import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { shellWord } from '../../domain/common/text';
import { CLI } from '../support/cli';
import { until } from '../support/until';

/** `runtree shell`, whose input stays open. With `terminal`, util-linux's `script` gives it one. */
export function startShell(api, args, { terminal = false, cwd = process.env.TEST_FOLDER } = {}) {
  const command = [process.execPath, CLI, 'shell', ...args];
  const [program, ...rest] = terminal
    ? ['script', '-qec', `tty; stty rows 30 cols 100; exec ${command.map(shellWord).join(' ')}`, '/dev/null']
    : command;
  const child = spawn(program, rest, { env: cliEnv(api), cwd });
  const chunks = [];
  let stderr = '';
  child.stdout.on('data', (chunk) => chunks.push(chunk));
  child.stderr.on('data', (chunk) => (stderr += chunk));
  child.stdin.on('error', () => {});

  const stdout = () => Buffer.concat(chunks);
  const all = () => stdout().toString() + stderr;
  const shown = async (pattern) => {
    await until(pattern, () => pattern.test(all()) || child.stderr.closed).catch(() => undefined);
    expect(all()).toMatch(pattern);
    return all().match(pattern);
  };
  const ended = once(child, 'close').then(([code]) => ({ code, stdout: stdout(), stderr }));
  return {
    child,
    shown,
    ended,
    type: (text) => child.stdin.write(text),
    finish: (text) => (child.stdin.end(text), ended),
    async run() {
      const [, idPrefix] = await shown(/Opening (\w+)/);
      return api.handle((await api.get(`/runs?idPrefix=${idPrefix}`)).items[0]);
    },
    async resize(rows, columns) {
      const [device] = await shown(/\/dev\/pts\/\d+/);
      execFileSync('stty', ['-F', device, 'rows', String(rows), 'cols', String(columns)]);
    },
    [Symbol.dispose]: () => child.kill('SIGKILL'),
  };
}

export function cliEnv({ url, token }) {
  const { PATH, TEST_FOLDER } = process.env;
  return { PATH, HOME: TEST_FOLDER, SHELL: '/bin/sh', RUNTREE_URL: url, RUNTREE_TOKEN: token };
}

/** A shell in which a file has been written. */
export async function startEditing(api, args) {
  const shell = startShell(api, args);
  shell.type('echo edit > edited.txt; echo written\n');
  await shell.shown(/^written/m);
  return shell;
}

import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { freePort } from '../../cli/stack/ports';
import { findPrograms } from '../../cli/stack/programs';
import { shellWord } from '../../domain/common/text';
import { readSettings } from '../../server/settings';
import { until } from '../support/until';

/** otel-tui on loopback: a build of the OpenTelemetry Collector that draws what it gets on a terminal. */
export async function realCollector() {
  const settings = readSettings();
  const [program] = [...findPrograms(settings, 'otel-tui'), join(settings.cache, 'otel-tui/bin/otel-tui')];
  if (!existsSync(program)) throw new Error('otel-tui is not installed. `npm run test:all` installs it.');
  const token = randomUUID();
  const [port, grpcPort] = [await freePort(), await freePort()];
  const options = `--host 127.0.0.1 --http ${port} --grpc ${grpcPort} --disable-internal-metrics`;
  const command = `stty cols 240 rows 60; exec ${shellWord(program)} ${options}`;
  const terminal = spawn('script', ['--quiet', '--command', command, '/dev/null'], {
    env: { PATH: process.env.PATH, TERM: 'xterm', LANG: 'C.UTF-8', AUTH_TOKEN: token },
  });
  let drawn = '';
  terminal.stdout.setEncoding('utf8').on('data', (text) => (drawn += text));
  const url = `http://127.0.0.1:${port}`;
  await until('the collector to listen', () => fetch(url));

  return {
    url,
    token,
    /** Spaces are left out, since a terminal moves its cursor over them. */
    shows: (text) =>
      until(`"${text}" on its screen`, () =>
        stripVTControlCharacters(drawn).replaceAll(' ', '').includes(text.replaceAll(' ', '')),
      ),
    press: (keys) => terminal.stdin.write(keys),
    async [Symbol.asyncDispose]() {
      terminal.kill();
      await once(terminal, 'close');
    },
  };
}

import { ApiError } from '../../client';
import { type Check, failed, passed } from '../../domain/engine/health';
import { messageOf } from '../../domain/common/text';
import { readSettings } from '../../server/settings';
import { askGit } from '../checkout/git';
import { EXIT } from '../exit';
import { printable } from '../output';
import { table } from '../render';
import { openSession, outputOf, type Program } from '../session';

const CHECK_COLOURS = { ok: 'green', warning: 'yellow', failed: 'red' } as const;

export function addStackCommands(program: Program): void {
  // Loaded on demand, so that the other commands do not pay for the clients of Docker, Postgres and Temporal.
  program
    .command('down')
    .description('Stop everything, agents too; the data stays')
    .action(async () => {
      const { down } = await import('../stack/down.js');
      await down(readSettings(), outputOf(program));
    });

  program
    .command('api')
    .description('Run only the API and the web UI, on DATABASE_URL and TEMPORAL_ADDRESS')
    .action(async () => {
      await import('../../api/main.js');
    });

  program
    .command('worker')
    .description("Run only a worker for this machine's Docker engine, on DATABASE_URL and TEMPORAL_ADDRESS")
    .action(async () => {
      await import('../../worker.js');
    });

  program
    .command('sign-in-link')
    .description("Print a link that signs the install's admin in, once. Run it on the stack's machine")
    .action(async () => {
      const { printSignInLink } = await import('../stack/sign-in-link.js');
      await printSignInLink(readSettings(), outputOf(program));
    });

  program
    .command('doctor')
    .description('Check each dependency, and name the fix')
    .action(async () => {
      const checks = [checkGit(), ...(await checkServer(program))];
      outputOf(program).result({ checks }, (paint) =>
        table(
          checks.map(({ name, status, detail }) => [
            paint[CHECK_COLOURS[status]](status),
            name,
            printable(detail),
          ]),
        ),
      );
      if (checks.some(({ status }) => status === 'failed')) process.exitCode = EXIT.failed;
    });
}

function checkGit(): Check {
  const version = askGit('/', ['--version']);
  return version
    ? passed('git', version)
    : failed('git', "is not installed. Install it with the system's package manager.");
}

async function checkServer(program: Program): Promise<Check[]> {
  try {
    const { client } = openSession(program);
    const { checks } = await client.health();
    return [passed('api', client.url), ...checks];
  } catch (error) {
    const status = error instanceof ApiError ? error.problem.status : undefined;
    return [failed(status === 401 ? 'token' : status === 503 ? 'postgres' : 'api', messageOf(error))];
  }
}

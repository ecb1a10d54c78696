import { readSettings } from '../../server/settings';
import { Output } from '../output';
import type { Program } from '../session';
import { up } from '../stack/up';

export function addUpCommand(program: Program): void {
  program
    .command('up')
    .description('Run Postgres, Temporal, the gateway, the worker and the API on this machine')
    .option('--no-sample', 'on a new install, do not run the sample workflow')
    .action((options) => up(readSettings(), options, new Output(program.opts().json ?? false)));
}

import { readSettings } from '../../server/settings';
import { Output } from '../output';
import type { Program } from '../session';
import { up } from '../stack/up';

export function addUpCommand(program: Program): void {
  program
    .command('up')
    .description('Run Postgres, Temporal, the gateway, the worker and the API on this machine')
    .action(() => up(readSettings(), new Output(program.opts().json ?? false)));
}

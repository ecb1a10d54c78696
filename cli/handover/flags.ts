// The settings of a batch, as `runtree batch` and a schedule take them.
import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { Land } from '../../domain/batch/batch';
import type { BatchOptions } from '../../domain/batch/request';
import { Requirement } from '../../domain/proof/output';
import { collect, parseCount } from '../parsers';

export interface BatchFlags extends Pick<BatchOptions, 'title' | 'readyBy' | 'land' | 'ref' | 'concurrency'> {
  verify?: [name: string, command: string][];
  require?: Requirement[];
  approver?: string[];
}

export function batchOptions(): Option<string, unknown, unknown, unknown>[] {
  return [
    new Option('--title <text>', "the batch's title"),
    new Option('--ready-by <time>', 'ask for a decision by then, such as 07:30 or 8h'),
    new Option('--land <how>', 'what an approval does (default: pull_request)').choices(Land.options),
    new Option('--ref <branch>', "work and land on this branch (default: the project's base)"),
    new Option('--verify <name=command>', "in place of the project's; repeat for more").argParser(
      collectCommands,
    ),
    new Option('--require <finding>', `${Requirement.options.join(' or ')}; repeat for more`).argParser(
      collect,
    ),
    new Option('--approver <name>', 'who may decide; repeat for more').argParser(collect),
    new Option('--concurrency <count>', 'how many items are worked at once').argParser(parseCount),
  ];
}

/** Only what the flags name. */
export function batchChanges({
  title,
  readyBy,
  land,
  ref,
  concurrency,
  verify,
  require,
  approver,
}: BatchFlags): BatchOptions {
  return given({
    title,
    readyBy,
    land,
    ref,
    concurrency,
    require,
    verify: verify && Object.fromEntries(verify),
    approvers: approver,
  });
}

export function given<Settings extends object>(settings: Settings): Partial<Settings> {
  return Object.fromEntries(
    Object.entries(settings).filter(([, value]) => value !== undefined),
  ) as Partial<Settings>;
}

function collectCommands(text: string, earlier: BatchFlags['verify'] = []): BatchFlags['verify'] {
  const [, name, command] = /^([\w:-]+)=(.+)$/s.exec(text) ?? [];
  if (!name || !command) throw new InvalidArgumentError('Write name=command, such as test="npm test".');
  if (earlier.some(([taken]) => taken === name)) throw new InvalidArgumentError(`${name} is named twice.`);
  return [...earlier, [name, command]];
}

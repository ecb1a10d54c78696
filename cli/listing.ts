import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import type { RuntreeClient } from '../client';
import type { Page } from '../domain/common/page';
import type { Output, Paint } from './output';
import { table } from './render';
import { openSession, type Program } from './session';

export type Columns<Item> = Record<string, (item: Item, paint: Paint) => string>;

export function limitOption(): Option<'-n, --limit <count>', undefined, number, number> {
  const parse = (text: string): number => {
    if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Write a whole number.');
    return Number(text);
  };
  return new Option('-n, --limit <count>', 'how many to list, at most 200').argParser(parse).default(20);
}

export function cursorOption(): Option<'--cursor <cursor>'> {
  return new Option('--cursor <cursor>', 'continue an earlier list');
}

/** A group's default command, for things that are listed without filters. */
export function addListCommand<Item>(
  program: Program,
  group: ReturnType<Program['command']>,
  list: {
    noun: string;
    read: (client: RuntreeClient, paging: { limit: number; cursor?: string }) => Promise<Page<Item>>;
    columns: Columns<Item>;
    whenEmpty: string;
  },
): void {
  group
    .command('list', { isDefault: true })
    .description(`List ${list.noun} (the default)`)
    .addOption(limitOption())
    .addOption(cursorOption())
    .action(async (paging) => {
      const { client, out } = openSession(program);
      printPage(out, await list.read(client, paging), list.columns, list.whenEmpty);
    });
}

export function renderList<Item>(items: Item[], columns: Columns<Item>, paint: Paint): string {
  const header = Object.keys(columns).map((name) => paint.dim(name));
  return table([header, ...items.map((item) => Object.values(columns).map((cell) => cell(item, paint)))]);
}

export function printPage<Item>(
  out: Output,
  page: Page<Item>,
  columns: Columns<Item>,
  whenEmpty: string,
): void {
  out.result(page, (paint) => {
    if (page.items.length === 0) return whenEmpty;
    const more = page.nextCursor ? paint.dim(`\nThere are more: add --cursor ${page.nextCursor}`) : '';
    return renderList(page.items, columns, paint) + more;
  });
}

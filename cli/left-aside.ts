import type { RuntreeClient } from '../client';
import { describeWithCommand } from '../domain/run/left-aside';
import type { Run } from '../domain/run/run';
import { printable } from './output';

/** Lines to put after a run or a question. Empty if nothing was left aside. */
export async function renderLeftAside(client: RuntreeClient, run: Run): Promise<string> {
  const { items } = await client.leftAside(run.id);
  return items.map((aside) => `\n  Left aside. ${printable(describeWithCommand(aside))}`).join('');
}

import { printPage } from '../listing';
import { printable } from '../output';
import { openSession, type Program } from '../session';

export function addOrganisationBasics(group: ReturnType<Program['command']>, program: Program): void {
  group
    .command('list', { isDefault: true })
    .description('List your organisations (the default)')
    .action(async () => {
      const { client, out } = openSession(program);
      printPage(
        out,
        await client.call('GET /organisations'),
        {
          NAME: ({ name }) => printable(name),
          ID: ({ id }) => id,
          '': ({ isOwner }) => (isOwner ? 'you own it' : ''),
        },
        '',
      );
    });
}

import type { Program } from '../session';
import { addOrganisationBasics } from './organisation-basics';

export function addOrganisationCommands(program: Program): void {
  program.option('--organisation <name>', 'act on another of your organisations');
  const organisation = program
    .command('organisation')
    .aliases(['organisations', 'org'])
    .description('Manage an organisation, across its workspaces');

  addOrganisationBasics(organisation, program);
}

import type { Program } from '../session';
import { addOrganisationBasics } from './organisation-basics';
import { addBudgetCommand } from './organisation-budget';
import { addSharedProfileCommands } from './profiles';
import { addSharedSecretCommands } from './secrets';
import { addOrganisationUsageCommand } from './usage';

export function addOrganisationCommands(program: Program): void {
  program.option('--organisation <name>', 'act on another of your organisations');
  const organisation = program
    .command('organisation')
    .aliases(['organisations', 'org'])
    .description('Manage an organisation, across its workspaces');

  addOrganisationBasics(organisation, program);
  addSharedSecretCommands(organisation, program);
  addSharedProfileCommands(organisation, program);
  addBudgetCommand(organisation, program);
  addOrganisationUsageCommand(organisation, program);
}

import { type Command, Option } from '@commander-js/extra-typings';
import type { BodyOf } from '../../client';
import type { ProfileCalls } from '../../client/holders';
import { patched } from '../../domain/common/shapes';
import { type Profile, PROFILE_DEFAULTS, type ProfileChanges } from '../../domain/agent/profile';
import { Provider } from '../../domain/agent/provider';
import { writeYaml } from '../../domain/yaml/parse';
import { modelChanges, type ModelFlags, modelFlags, type WithFlags } from '../flags';
import { type Holder, holderOf } from '../holder';
import { readSettingsFile } from '../input';
import { cursorOption, limitOption, printPage } from '../listing';
import { findProfile } from '../lookup';
import { printable } from '../output';
import type { Program } from '../session';
import { PROFILE_COLUMNS } from '../views';

interface ProfileFlags extends ModelFlags {
  file?: string;
  credential?: string;
  provider?: Provider;
  instructions?: string;
  waitOnLimit?: true;
  fallback?: string;
}

const HELP = `
Examples:
  runtree profiles add nightly --agent claude --reasoning high --budget 5 --wait-on-limit
  runtree profiles add local --agent qwen --model qwen3-coder --credential OLLAMA

MCP servers, variables and prices come from a file, in the form that \`show\` prints:
  runtree profiles show nightly > nightly.yaml
  runtree profiles edit nightly --file nightly.yaml`;

export function addProfileCommands(program: Program): void {
  const group = program
    .command('profiles')
    .description('List, add, edit and remove reusable agent settings')
    .addHelpText('after', HELP);
  defineProfileCommands(group, holderOf(program, 'workspace'));
}

export function addSharedProfileCommands(organisation: Command, program: Program): void {
  const group = organisation.command('profiles').description('Share profiles with its workspaces');
  defineProfileCommands(group, holderOf(program, 'organisation'));
}

function defineProfileCommands(group: Command, holder: Holder): void {
  group
    .command('list', { isDefault: true })
    .description('List profiles (the default)')
    .addOption(limitOption())
    .addOption(cursorOption())
    .action(async (paging) => {
      const { profiles, out } = await holder.open();
      const page = await profiles.list(paging);
      const isMixed = !holder.isOrganisation && page.items.some(({ shared }) => shared);
      const origin = { FROM: ({ shared }: Profile) => (shared ? 'shared' : 'workspace') };
      const columns = { ...PROFILE_COLUMNS, ...(isMixed && origin) };
      printPage(out, page, columns, `No profiles. \`${holder.command} profiles add\` makes one.`);
    });

  group
    .command('show')
    .description("Print a profile's settings as YAML")
    .argument('<profile>')
    .action(async (name) => {
      const { profiles, out } = await holder.open();
      const profile = await findProfile({ profiles: profiles.list }, name);
      const { id, shared, createdAt, ...settings } = profile;
      out.result(profile, () => printable(writeYaml(settings)).trimEnd());
    });

  profileFlags(group.command('add').argument('<name>'))
    .description('Add a profile')
    .action(async (name, flags) => {
      const { profiles, out } = await holder.open();
      // Without --agent, the API's refusal names what is missing.
      const input = { ...(await profileChanges(profiles, flags)), name } as BodyOf<'POST /profiles'>;
      const profile = await profiles.create(input);
      out.result(profile, () => `Added the profile ${name}. Use it with \`runtree run --profile ${name}\`.`);
    });

  profileFlags(group.command('edit').argument('<profile>'))
    .description('Change a profile, for the runs that start from now on')
    .action(async (name, flags) => {
      const { profiles, out } = await holder.open();
      const before = await findProfile({ profiles: profiles.list }, name);
      const profile = await profiles.edit(before.id, await profileChanges(profiles, flags, before));
      out.result(profile, () => `Saved the profile ${profile.name}.`);
    });

  group
    .command('remove')
    .description('Remove a profile that no task uses')
    .argument('<profile>')
    .action(async (nameOrId) => {
      const { profiles, out } = await holder.open();
      const { id, name } = await findProfile({ profiles: profiles.list }, nameOrId);
      await profiles.remove(id);
      out.result({ id, name, removed: true }, () => `Removed the profile ${name}.`);
    });
}

function profileFlags<Args extends unknown[]>(command: Command<Args>): WithFlags<Args, object, ProfileFlags> {
  return modelFlags(command)
    .option('-f, --file <path>', 'all its settings, as YAML or JSON; flags outrank them')
    .option('--credential <secret>', "the secret that holds the model's key")
    .addOption(new Option('--provider <name>', 'the API that the key is for').choices(Provider.options))
    .option('--instructions <text>', "added to the agent's system prompt")
    .option('--wait-on-limit', 'after a rate limit or an exhausted quota, wait and continue')
    .addOption(new Option('--fallback <profile>', 'or continue with this profile').conflicts('waitOnLimit'));
}

async function profileChanges(
  profiles: ProfileCalls,
  flags: ProfileFlags,
  current?: Profile,
): Promise<ProfileChanges> {
  const { file, credential, provider, instructions, waitOnLimit, fallback } = flags;
  const written = file ? { ...PROFILE_DEFAULTS, ...(await readSettingsFile(file)) } : {};
  if (file && !('agent' in written) && !flags.agent) {
    throw new Error(
      'A file holds all of a profile, so it needs an `agent`. `runtree profiles show` prints one.',
    );
  }
  const onLimit = fallback
    ? { action: 'fallback', profileId: (await findProfile({ profiles: profiles.list }, fallback)).id }
    : waitOnLimit && { action: 'wait' };
  const flagged = {
    ...modelChanges(flags, { ...current, ...written }),
    credential,
    provider,
    instructions,
    onLimit,
  };
  return patched(written, flagged);
}

import { type Command, Option } from '@commander-js/extra-typings';
import type { BodyOf, RuntreeClient } from '../../client';
import { patched } from '../../domain/common/shapes';
import { type Profile, PROFILE_DEFAULTS, type ProfileChanges } from '../../domain/agent/profile';
import { Provider } from '../../domain/agent/provider';
import { writeYaml } from '../../domain/yaml/parse';
import { modelChanges, type ModelFlags, modelFlags, type WithFlags } from '../flags';
import { readSettingsFile } from '../input';
import { addListCommand } from '../listing';
import { findProfile } from '../lookup';
import { printable } from '../output';
import { openSession, type Program } from '../session';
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
  const profiles = program
    .command('profiles')
    .description('List, add, edit and remove reusable agent settings')
    .addHelpText('after', HELP);

  addListCommand(program, profiles, {
    noun: 'profiles',
    read: (client, paging) => client.profiles(paging),
    columns: PROFILE_COLUMNS,
    whenEmpty: 'No profiles. `runtree profiles add` makes one.',
  });

  profiles
    .command('show')
    .description("Print a profile's settings as YAML")
    .argument('<profile>')
    .action(async (name) => {
      const { client, out } = openSession(program);
      const profile = await findProfile(client, name);
      const { id, createdAt, ...settings } = profile;
      out.result(profile, () => printable(writeYaml(settings)).trimEnd());
    });

  profileFlags(profiles.command('add').argument('<name>'))
    .description('Add a profile')
    .action(async (name, flags) => {
      const { client, out } = openSession(program);
      // Without --agent, the API's refusal names what is missing.
      const input = { ...(await profileChanges(client, flags)), name } as BodyOf<'POST /profiles'>;
      const profile = await client.createProfile(input);
      out.result(profile, () => `Added the profile ${name}. Use it with \`runtree run --profile ${name}\`.`);
    });

  profileFlags(profiles.command('edit').argument('<profile>'))
    .description('Change a profile, for the runs that start from now on')
    .action(async (name, flags) => {
      const { client, out } = openSession(program);
      const before = await findProfile(client, name);
      const profile = await client.editProfile(before.id, await profileChanges(client, flags, before));
      out.result(profile, () => `Saved the profile ${profile.name}.`);
    });

  profiles
    .command('remove')
    .description('Remove a profile that no task uses')
    .argument('<profile>')
    .action(async (nameOrId) => {
      const { client, out } = openSession(program);
      const { id, name } = await findProfile(client, nameOrId);
      await client.removeProfile(id);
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
  client: RuntreeClient,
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
    ? { action: 'fallback', profileId: (await findProfile(client, fallback)).id }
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

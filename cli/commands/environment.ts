// The commands about a repository's own settings: init and config.
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import {
  CONFIG_PATH,
  CONFIG_PATHS,
  configIn,
  configJsonSchema,
  MAX_CONFIG_BYTES,
} from '../../domain/environment/config';
import { itemsOf } from '../../domain/environment/consent';
import { checkoutRoot } from '../checkout/git';
import { includeOption } from '../checkout/upload';
import { describeEnvironment } from '../environment-views';
import { init } from '../init';
import { readText } from '../input';
import { renderNextSteps } from '../next-steps';
import { collect } from '../parsers';
import { openSession, outputOf, type Program } from '../session';
import { chooseSource, sourceFlags } from '../source';

const REF_HELP = "the remote's branch, tag or full commit id, instead of your checkout";

const INIT_HELP = `
In a git checkout it tries what you see, and writes ${CONFIG_PATH}. A file that is there already only gains the
hosts that you allow. With --project, --repo or --ref it tries the remote, and prints the file.

Exit code: 0 all passed, 1 something failed, 2 could not start, 3 cancelled.`;

export function addEnvironmentCommands(program: Program): void {
  sourceFlags(program.command('init'))
    .description("Try a repository's setup and tests in a sandbox, at no cost, and write its settings file")
    .option('--ref <ref>', REF_HELP)
    .option('--allow-host <host>', 'allow this host first, and name it in the file; repeat for more', collect)
    .addOption(includeOption())
    .option('--verbose', 'show what the commands print')
    .addHelpText('after', INIT_HELP)
    .action((flags) => init(openSession(program), flags));

  const config = program.command('config').description(`Show and check a repository's ${CONFIG_PATH}`);

  sourceFlags(config.command('show', { isDefault: true }))
    .description('Show what a sandbox gets, and where each setting comes from (the default)')
    .option('--ref <ref>', REF_HELP)
    .action(async (flags) => {
      const session = openSession(program);
      const { projectId, snapshotId } = await chooseSource(session, flags);
      const environment = await session.client.call('GET /projects/:id/environment', projectId, {
        ref: flags.ref,
        snapshotId,
      });
      const missing = environment.needsConsent;
      const steps =
        itemsOf(missing).length > 0 ? renderNextSteps([{ action: 'consent', projectId, ...missing }]) : '';
      session.out.result(environment, (paint) => describeEnvironment(environment, paint) + steps);
    });

  config
    .command('validate')
    .description('Check the file. This needs no server')
    .argument('[file]', "default: this checkout's")
    .action(async (given) => {
      const path = given ?? fileOfCheckout();
      const settings = configIn({ path, commit: null, source: await readText(path, MAX_CONFIG_BYTES) });
      outputOf(program).result(settings, () => `${path} is valid.`);
    });

  config
    .command('schema')
    .description("Print the file's JSON Schema, for an editor")
    .action(() => console.log(JSON.stringify(configJsonSchema(), null, 2)));
}

function fileOfCheckout(): string {
  const root = checkoutRoot('Name the file.');
  const path = CONFIG_PATHS.map((each) => relative('.', join(root, each))).find(existsSync);
  if (!path) throw new Error(`This checkout has no ${CONFIG_PATH}. \`runtree init\` writes one.`);
  return path;
}

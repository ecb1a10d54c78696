import type { Engine } from '../../domain/engine/engine';
import { counted } from '../../domain/common/text';
import { readSettings } from '../../server/settings';
import { type Columns, renderList } from '../listing';
import { ago } from '../render';
import { openSession, outputOf, type Program } from '../session';

const COLUMNS: Columns<Engine> = {
  ENGINE: ({ name }) => name,
  STATE: ({ state }, paint) => (state === 'ready' ? paint.green(state) : paint.red(state)),
  SLOTS: ({ busySlots, slots }) => `${busySlots} of ${slots}`,
  SEEN: ({ seenAt }) => ago(seenAt),
  WORKERS: ({ workers }) => workers.map(({ host, version }) => `${host} (${version})`).join(', ') || '-',
};

export function addMaintenanceCommands(program: Program): void {
  const engines = program.command('engines').description('Show engines, workers, slots and the queue');
  engines
    .command('list', { isDefault: true })
    .description('List them (the default)')
    .action(async () => {
      const { client, out } = openSession(program);
      const capacity = await client.engines();
      const queue = `${counted(capacity.queuedRuns, 'run')} waiting for a slot`;
      out.result(capacity, (paint) => `${renderList(capacity.engines, COLUMNS, paint)}\n\n${queue}`);
    });
  engines
    .command('remove')
    .description('Give up on a silent engine, so that its runs fail now')
    .argument('<name>')
    .action(async (name) => {
      const { client, out } = openSession(program);
      await client.removeEngine(name);
      out.result({ removed: name }, () => `Removed ${name}. Its runs fail with engine_lost.`);
    });

  program
    .command('cache')
    .description('Manage the cached results of setups')
    .command('clear')
    .description('Delete them on every engine, so that each setup runs afresh')
    .action(async () => {
      const { client, out } = openSession(program);
      await client.clearSetupCache();
      out.result(
        { cleared: true },
        () => 'Cleared. Each engine deletes its files within seconds, or when its worker is back.',
      );
    });

  addPartCommands(program);

  // Loaded on demand, so that the other commands do not pay for the client of Postgres.
  program
    .command('backup')
    .description("Save the database and its keys to a file. Run it on the stack's machine")
    .argument('<file>')
    .action(async (file) =>
      (await import('../stack/backup.js')).backUp(readSettings(), file, outputOf(program)),
    );
  program
    .command('restore')
    .description('Fill a new install from a backup')
    .argument('<file>')
    .action(async (file) =>
      (await import('../stack/backup.js')).restore(readSettings(), file, outputOf(program)),
    );
}

function addPartCommands(program: Program): void {
  const load = (): Promise<typeof import('../stack/parts.js')> => import('../stack/parts.js');
  const parts = program
    .command('parts')
    .description(
      "Manage the toolchains and the browser that sandboxes share. Run it on the worker's machine",
    );
  parts
    .command('list', { isDefault: true })
    .description('List them (the default)')
    .action(async () => (await load()).listParts(readSettings(), outputOf(program)));
  parts
    .command('fetch')
    .description('Fetch parts ahead, and keep them until they are removed')
    .argument('<names...>', 'browser, runner, or a toolchain such as node@20 or python@3.12')
    .action(async (names) => (await load()).fetchParts(readSettings(), names, outputOf(program)));
  parts
    .command('save')
    .description('Write each part to a file in a folder, for a machine without a network')
    .argument('<folder>')
    .action(async (folder) => (await load()).saveParts(readSettings(), folder, outputOf(program)));
  parts
    .command('load')
    .description('Add the parts that were saved in a folder, and keep them until they are removed')
    .argument('<folder>')
    .action(async (folder) => (await load()).loadParts(readSettings(), folder, outputOf(program)));
  parts
    .command('remove')
    .description('Remove a part. The next run that needs it fetches it again')
    .argument('<key>', 'as the list shows it, or its first segments')
    .action(async (key) => (await load()).removeParts(readSettings(), key, outputOf(program)));
}

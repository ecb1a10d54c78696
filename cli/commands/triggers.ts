import type { RuntreeClient } from '../../client';
import { localZone } from '../../domain/common/wall-clock';
import type { Delivery, DeliveryStatus } from '../../domain/trigger/delivery';
import { type Trigger, TriggerKindName } from '../../domain/trigger/trigger';
import { addListCommand, cursorOption, limitOption, printPage } from '../listing';
import { findTrigger } from '../lookup';
import { printable } from '../output';
import { collect } from '../parsers';
import { openSession, type Program, type Session } from '../session';
import { KIND_FLAGS, triggerChanges, triggerFlags } from '../triggers/flags';
import {
  DELIVERY_COLUMNS,
  describeDelivery,
  describeMailbox,
  describeTimes,
  TRIGGER_COLUMNS,
  triggerView,
} from '../triggers/views';

const HELP = `
Examples:
  runtree triggers add git --workflow change --project shop --event issue_labelled
  runtree triggers add schedule --workflow nightly --project shop --project blog --cron "30 2 * * *"
  runtree triggers add schedule --batch ready --project shop --cron "0 22 * * 1-5" --budget 40 --ready-by 07:30
  runtree triggers add git --workflow fix-issue --event issue_labelled --label agent
  runtree triggers add webhook --workflow best-of-three --filter 'payload.level == "error"' --input 'goal=\${{ payload.title }}'
  runtree triggers add email --task 3f2a --host imap.example.com --user agent@example.com --sender @example.com`;

export function addTriggerCommands(program: Program): void {
  const triggers = program
    .command('triggers')
    .alias('trigger')
    .description('Start tasks and workflows on a schedule, or from git, a webhook or e-mail')
    .addHelpText('after', HELP);
  addDefinitionCommands(program, triggers);
  addFiringCommands(program, triggers);
}

type Group = ReturnType<Program['command']>;

function addDefinitionCommands(program: Program, triggers: Group): void {
  addListCommand(program, triggers, {
    noun: 'triggers',
    read: (client, paging) => client.triggers(paging),
    columns: TRIGGER_COLUMNS,
    whenEmpty: 'No triggers. `runtree triggers add` makes one.',
  });

  const add = triggers.command('add').description('Add a trigger');
  for (const kind of TriggerKindName.options) {
    triggerFlags(add.command(kind), [kind])
      .description(KIND_FLAGS[kind].description)
      .action(async (flags) => {
        if (!flags.task && !flags.workflow && !flags.batch) {
          throw new Error(
            `Say what it starts, with --task or --workflow${kind === 'schedule' ? ' or --batch' : ''}.`,
          );
        }
        const session = openSession(program);
        const changes = await triggerChanges(session.client, {
          ...(kind === 'email' && { askSecret: true }),
          ...flags,
        });
        const zone = kind === 'schedule' && { timezone: localZone() };
        await show(session, await session.client.createTrigger({ kind, ...zone, ...changes }));
      });
  }

  triggerFlags(triggers.command('edit').argument('<trigger>'), TriggerKindName.options)
    .description('Change a trigger')
    .option(
      '--unset <field>',
      'restore a default, such as of filter, projectIds, inputs.goal or batch.readyBy; repeatable',
      collect,
    )
    .action(async (name, flags) => {
      const session = openSession(program);
      const { client } = session;
      const before = await findTrigger(client, name);
      await show(session, await client.editTrigger(before.id, await triggerChanges(client, flags, before)));
    });

  const verbs = {
    show: 'Show a trigger',
    pause: 'Start nothing until it is resumed',
    resume: 'Resume a paused trigger',
    'rotate-secret': "Replace a hook's secret; the old one stops working",
  } as const;
  for (const verb of Object.keys(verbs) as (keyof typeof verbs)[]) {
    triggers
      .command(verb)
      .description(verbs[verb])
      .argument('<trigger>')
      .action(async (name) => {
        const session = openSession(program);
        const trigger = await findTrigger(session.client, name);
        await show(session, verb === 'show' ? trigger : await session.client.switchTrigger(trigger.id, verb));
      });
  }

  triggers
    .command('remove')
    .description('Remove a trigger and its deliveries; its runs stay')
    .argument('<trigger>')
    .action(async (nameOrId) => {
      const { client, out } = openSession(program);
      const { id, name } = await findTrigger(client, nameOrId);
      await client.removeTrigger(id);
      out.result({ id, name, removed: true }, () => `Removed the trigger ${name}.`);
    });
}

function addFiringCommands(program: Program, triggers: Group): void {
  triggers
    .command('deliveries')
    .description('List what has reached a trigger and what came of it, or show one payload')
    .argument('<trigger>')
    .argument('[delivery]')
    .option(
      '--status <statuses>',
      'pending, started, declined, failed or refused',
      (list) => list as DeliveryStatus,
    )
    .addOption(limitOption())
    .addOption(cursorOption())
    .action(async (name, idPrefix, query) => {
      const { client, out } = openSession(program);
      if (!idPrefix) {
        const page = await client.deliveries((await findTrigger(client, name)).id, query);
        return printPage(out, page, DELIVERY_COLUMNS, 'No deliveries.');
      }
      const delivery = await client.delivery(await findDeliveryId(client, name, idPrefix));
      const payload = printable(JSON.stringify(delivery.payload, null, 2));
      out.result(delivery, (paint) => `${describeDelivery(delivery, paint)}\n${payload}`);
    });

  triggers
    .command('retry')
    .description('Handle a declined or failed delivery again')
    .argument('<trigger>')
    .argument('<delivery>')
    .action(async (name, idPrefix) => {
      const session = openSession(program);
      const id = await findDeliveryId(session.client, name, idPrefix);
      report(session, await session.client.retryDelivery(id));
    });

  triggers
    .command('run')
    .description('Run a schedule now')
    .argument('<trigger>')
    .action(async (name) => {
      const session = openSession(program);
      report(session, await session.client.runSchedule((await findTrigger(session.client, name)).id));
    });

  triggers
    .command('preview')
    .description('Show the next five times of a cron expression')
    .argument('<cron>')
    .option('--timezone <zone>', 'such as Europe/Berlin', localZone())
    .action(async (cron, { timezone }) => {
      const { client, out } = openSession(program);
      const preview = await client.previewSchedule({ cron, timezone });
      out.result(preview, () => `${preview.description}\n${describeTimes(preview)}`);
    });

  triggers
    .command('test')
    .description('Sign in to a mailbox, and tell which of its latest messages would be taken')
    .argument('<trigger>')
    .action(async (name) => {
      const { client, out } = openSession(program);
      const test = await client.testMailbox((await findTrigger(client, name)).id);
      out.result(test, (paint) => describeMailbox(test, paint));
    });
}

async function show({ client, out }: Session, trigger: Trigger): Promise<void> {
  out.result(trigger, await triggerView(client, trigger));
}

function report({ out }: Session, delivery: Delivery): void {
  out.result(delivery, (paint) => describeDelivery(delivery, paint));
  if (delivery.status === 'declined' || delivery.status === 'failed') process.exitCode = 1;
}

async function findDeliveryId(client: RuntreeClient, trigger: string, idPrefix: string): Promise<string> {
  const { items } = await client.deliveries((await findTrigger(client, trigger)).id, { idPrefix });
  if (items[0] && items.length === 1) return items[0].id;
  throw new Error(`"${idPrefix}" matches ${items.length} of this trigger's deliveries. Give more of the id.`);
}

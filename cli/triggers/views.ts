import type { RuntreeClient } from '../../client';
import { counted, shorten } from '../../domain/common/text';
import { projectLabel } from '../../domain/project/project';
import type { Delivery } from '../../domain/trigger/delivery';
import type { MailboxTest } from '../../domain/trigger/email';
import { needsPasting, webhooksInWords } from '../../domain/trigger/git';
import type { Preview } from '../../domain/trigger/schedule';
import { batchOf, settingsInWords, type Trigger } from '../../domain/trigger/trigger';
import type { Columns } from '../listing';
import { printable, type Paint } from '../output';
import { ago, details, formatDuration, shortId, table } from '../render';

const COLOURS = {
  pending: 'cyan',
  started: 'green',
  declined: 'dim',
  failed: 'red',
  refused: 'yellow',
} as const;

export const TRIGGER_COLUMNS: Columns<Trigger> = {
  TRIGGER: shortId,
  NAME: ({ name }) => shorten(name, 40),
  KIND: ({ kind }) => kind,
  STATE: stateOf,
  NEXT: ({ nextAt }) => (nextAt ? `in ${formatDuration(Date.parse(nextAt) - Date.now())}` : '-'),
  WHEN: ({ description }) => description,
};

export const DELIVERY_COLUMNS: Columns<Delivery> = {
  DELIVERY: shortId,
  RECEIVED: ({ receivedAt }) => ago(receivedAt),
  STATUS: ({ status }, paint) => paint[COLOURS[status]](status),
  WHAT: ({ summary }) => shorten(summary, 60),
  RESULT: (delivery) => resultOf(delivery).replace(/\s+/g, ' '),
};

/** Looks up what the trigger only has ids of. */
export async function triggerView(
  client: RuntreeClient,
  trigger: Trigger,
): Promise<(paint: Paint) => string> {
  const { taskId, workflowId, workflowName, overrides, secret, webhooks } = trigger;
  const batch = batchOf(trigger);
  const starts = batch
    ? printable(`a batch of the issues labelled ${batch.label}`)
    : taskId
      ? `the task ${(await client.task(taskId)).title}`
      : `the workflow ${workflowName ?? (await client.workflow(workflowId ?? '')).name}`;
  const projectIds = webhooks?.map(({ projectId }) => projectId) ?? trigger.projectIds;
  const projects = await Promise.all(projectIds.map((id) => client.project(id)));
  const nameOf = (id: string): string => projects.find((project) => project.id === id)?.name ?? id;
  const preview =
    trigger.kind === 'schedule' &&
    !trigger.pausedAt &&
    (await client.previewSchedule({
      cron: trigger.cron ?? undefined,
      every: trigger.every ?? undefined,
      timezone: trigger.timezone,
    }));
  const reasons = [trigger.pauseReason, trigger.problem].filter(Boolean);
  const inputs = Object.entries(trigger.inputs).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);

  return (paint) =>
    details(paint, {
      Trigger: trigger.id,
      Name: trigger.name,
      State: [stateOf(trigger, paint), printable(reasons.join(' '))].join('  '),
      When: trigger.description,
      Next: preview && describeTimes(preview),
      Starts: starts,
      Projects: projects.map(projectLabel).join(', '),
      Filter: trigger.filter && printable(trigger.filter),
      Inputs: inputs.join('\n'),
      Agents: Object.keys(overrides).length > 0 && JSON.stringify(overrides),
      Events: webhooks && printable(webhooksInWords(webhooks, nameOf).join('\n')),
      ...settingsInWords(trigger),
      ...(needsPasting(webhooks) && {
        Address: trigger.hookUrl,
        Secret: secret && `${secret}\n${paint.yellow('Copy it now: it is not shown again.')}`,
      }),
    });
}

export function describeTimes({ times }: Preview): string {
  return times.map(({ text }) => text).join('\n');
}

export function describeDelivery(delivery: Delivery, paint: Paint): string {
  return `Delivery ${shortId(delivery)} ${paint[COLOURS[delivery.status]](delivery.status)}: ${resultOf(delivery)}`;
}

export function describeMailbox({ messages, latest }: MailboxTest, paint: Paint): string {
  const rows = latest.map(({ summary, reason }) => [
    shorten(printable(summary).replace(/\s+/g, ' '), 60),
    reason ? paint.yellow(printable(reason)) : paint.green('would be taken'),
  ]);
  return `Signed in. The folder has ${counted(messages, 'message')}.\n${table(rows)}`.trimEnd();
}

function stateOf({ pausedAt, problem }: Trigger, paint: Paint): string {
  return pausedAt ? paint.yellow('paused') : problem ? paint.red('not working') : paint.green('active');
}

function resultOf({ starts, reason, repeats }: Delivery): string {
  const runs = starts.flatMap(({ runId }) => (runId ? `run ${shortId({ id: runId })}` : []));
  const repeated = repeats > 0 && `Repeated ${counted(repeats, 'time')}`;
  return [runs.join(', '), printable(reason ?? ''), repeated].filter(Boolean).join('. ');
}

import { useQuery } from '@tanstack/react-query';
import { Pause, Play, Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { needsPasting } from '../../domain/trigger/git';
import { batchOf, settingsInWords, type Trigger } from '../../domain/trigger/trigger';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { shortId } from '../format';
import { yamlOf } from '../settings/yaml-text';
import { ActionButton } from '../ui/action-button';
import { Breadcrumbs, Crumb } from '../ui/breadcrumbs';
import { Code } from '../ui/code';
import { CopyableCode } from '../ui/copy-button';
import { RemoveButton } from '../ui/remove-button';
import { Facts } from '../ui/facts';
import { Notice } from '../ui/notice';
import { DetailHeading, Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { Tag } from '../ui/tag';
import { DeliveryLog } from './delivery-log';
import { ExampleCall } from './example-call';
import { formOf } from './kinds';
import { triggerQueries } from './queries';
import { NextTimes } from './schedule-fields';
import { RotateSecretButton } from './secret';
import { TestMailboxButton } from './test-mailbox-button';
import { EditTriggerButton } from './trigger-dialog';
import { WebhookNotices } from './webhook-notices';

export function TriggerPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useQuery(triggerQueries.one(id));
  return (
    <Loaded query={query}>
      {(trigger) => (
        <div key={trigger.id}>
          <TriggerHeader trigger={trigger} />
          <div className="grid gap-x-10 gap-y-6 py-5 gutter xl:grid-cols-[minmax(0,1fr)_22rem]">
            <div className="min-w-0 space-y-6 empty:hidden xl:order-last">
              {trigger.kind === 'schedule' && !trigger.pausedAt && (
                <Section title="Coming up">
                  <NextTimes {...trigger} />
                </Section>
              )}
              {trigger.hookUrl && needsPasting(trigger.webhooks) && (
                <CopyableCode title="Address" text={trigger.hookUrl} />
              )}
              <ExampleCall trigger={trigger} />
              <Setting title="Filter" text={trigger.filter} />
              <Setting title="Inputs" text={yamlOf(trigger.inputs)} />
            </div>
            <DeliveryLog triggerId={trigger.id} />
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Setting({ title, text }: { title: string; text: string | null }): ReactNode {
  return (
    text && (
      <Section title={title}>
        <Code value={text} />
      </Section>
    )
  );
}

function TriggerHeader({ trigger }: { trigger: Trigger }): ReactNode {
  const { labelOf } = useProjects();
  const { taskId, workflowId, pauseReason, problem } = trigger;
  const { data: task } = useQuery({ ...queries.task(taskId ?? ''), enabled: taskId !== null });
  const { data: workflow } = useQuery({
    ...queries.workflow(workflowId ?? ''),
    enabled: workflowId !== null,
  });
  const batch = batchOf(trigger);
  const projectIds =
    trigger.projectIds.length > 0 ? trigger.projectIds : [(task ?? workflow)?.projectId ?? null];
  return (
    <header className="border-b pt-2.5 pb-4 gutter">
      <Breadcrumbs>
        <Crumb to="/triggers">Triggers</Crumb>
        <span className="font-mono">{shortId(trigger.id)}</span>
      </Breadcrumbs>
      <DetailHeading title={trigger.name} actions={<TriggerActions trigger={trigger} />}>
        <Tag>{formOf(trigger.kind).label}</Tag>
      </DetailHeading>
      <Facts
        layout="row"
        facts={{
          When: trigger.description,
          Starts: (batch && `A batch of the issues labelled ${batch.label}`) ?? trigger.workflowName ?? (
            <Link to={taskId ? `/tasks/${taskId}` : `/workflows/${workflowId ?? ''}`} className="link">
              {task?.title ?? workflow?.name ?? '…'}
            </Link>
          ),
          Projects: projectIds.map(labelOf).join(', '),
          ...settingsInWords(trigger),
        }}
      />
      <div className="mt-3 space-y-2 empty:hidden">
        {pauseReason && <Notice tone="waiting">{pauseReason}</Notice>}
        {problem && <Notice tone="failed">{problem}</Notice>}
        <WebhookNotices trigger={trigger} />
      </div>
    </header>
  );
}

function TriggerActions({ trigger }: { trigger: Trigger }): ReactNode {
  const navigate = useNavigate();
  const { id, kind, name, pausedAt, hookUrl } = trigger;
  return (
    <>
      <RemoveButton
        name={name}
        action={() => api.call('DELETE /triggers/:id', id).then(() => navigate('/triggers'))}
      >
        Its deliveries go with it. Its runs stay, and active ones finish.
      </RemoveButton>
      {hookUrl && <RotateSecretButton trigger={trigger} />}
      {kind === 'email' && <TestMailboxButton id={id} />}
      <EditTriggerButton trigger={trigger} />
      <ActionButton
        icon={pausedAt ? Play : Pause}
        action={() => api.call(`POST /triggers/:id/${pausedAt ? 'resume' : 'pause'}`, id)}
      >
        {pausedAt ? 'Resume' : 'Pause'}
      </ActionButton>
      {kind === 'schedule' && (
        <ActionButton tone="primary" icon={Zap} action={() => api.call('POST /triggers/:id/run', id)}>
          Run now
        </ActionButton>
      )}
    </>
  );
}

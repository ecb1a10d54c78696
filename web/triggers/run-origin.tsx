import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Run } from '../../domain/run/run';
import { capitalize } from '../format';

/** What started a run, and who. */
export function RunOrigin({ run: { triggerKind, triggerContext } }: { run: Run }): ReactNode {
  const { workflowRunId, ...context } = triggerContext;
  const { triggerId, trigger, actor, from } = context;
  const words = (values: unknown[]): string[] => values.filter((value) => typeof value === 'string');
  if (typeof triggerId !== 'string') {
    return [capitalize(triggerKind), ...words(Object.values(context))].join(' · ');
  }
  return (
    <>
      {capitalize(triggerKind)} ·{' '}
      <Link to={`/triggers/${triggerId}`} className="link">
        {String(trigger)}
      </Link>
      {words([from, actor !== trigger && actor]).map((who) => ` · ${who}`)}
    </>
  );
}

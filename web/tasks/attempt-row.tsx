import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { shorten } from '../../domain/common/text';
import { shownStatus } from '../../domain/run/shown-status';
import type { Run } from '../../domain/run/run';
import { capitalize, formatCost } from '../format';
import { outcomeOf } from '../steps/step-name';
import { Cells, ColumnHeads } from '../ui/columns';
import { StatusIcon } from '../ui/status';
import { Tag } from '../ui/tag';
import { Ago, Duration } from '../ui/time';
import { describeAgent } from './agent-fields';

const EXCERPT_LENGTH = 200;

const COLUMNS = {
  duration: 'w-16 text-right @max-md:hidden',
  cost: 'w-18 text-right whitespace-nowrap',
  created: 'w-18 text-right @max-lg:hidden',
};

export function AttemptColumns(): ReactNode {
  return <ColumnHeads first="Attempt" columns={COLUMNS} />;
}

interface Props {
  run: Run;
  /** The task's runs, as far as they are loaded. */
  history: Run[];
  taskPrompt: string;
}

/** A run among the others of its task. They share a title, so it shows what sets this one apart. */
export function AttemptRow({ run, history, taskPrompt }: Props): ReactNode {
  const spec = run.spec.type === 'sandbox' ? run.spec : undefined;
  const outcome = outcomeOf(run);
  return (
    <Link
      to={`/runs/${run.id}`}
      data-run={run.id}
      className="flex items-center gap-3 border-b py-2 hover:bg-hover/60"
    >
      <StatusIcon status={shownStatus(run)} />
      <div className="min-w-0 flex-1">
        <div className="flex flex-wrap items-center gap-x-2">
          <span className="font-medium">#{run.attempt}</span>
          <span>{describeOrigin(run, history)}</span>
          {outcome && <Tag>{outcome}</Tag>}
          {run.pullRequest && <Tag>PR #{run.pullRequest.number}</Tag>}
        </div>
        <p className="text-xs wrap-anywhere text-muted">{spec && describeAgent(spec)}</p>
        {spec?.prompt && spec.prompt !== taskPrompt && (
          <p className="truncate text-xs text-muted">Prompt: {shorten(spec.prompt, EXCERPT_LENGTH)}</p>
        )}
      </div>
      <Cells
        columns={COLUMNS}
        cells={{
          duration: <Duration of={run} />,
          cost: formatCost(run),
          created: <Ago at={run.createdAt} />,
        }}
      />
    </Link>
  );
}

/** How the attempt came about, such as "Replay of #1". */
export function describeOrigin(run: Run, history: Run[]): string {
  const source = history.find(({ id }) => id === (run.replayOfRunId ?? run.followUpOfRunId));
  const earlier = source ? `#${source.attempt}` : 'an earlier run';
  if (run.reusedFromRunId) return run.parentRunId ? 'Reused' : `Publishing of ${earlier}`;
  if (run.replayOfRunId) return `Replay of ${earlier}`;
  if (run.input.recovery) return `Took over from ${earlier}`;
  if (run.input.revision) return `Revision of ${earlier}`;
  if (run.followUpOfRunId) return `Follow-up of ${earlier}`;
  if (run.triggerKind === 'manual') return run.attempt === 1 ? 'First run' : 'Run again';
  return [capitalize(run.triggerKind), run.triggerContext.trigger].filter(Boolean).join(' · ');
}

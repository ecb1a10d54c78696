import clsx from 'clsx';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Run } from '../../domain/run/run';
import { shownStatus } from '../../domain/run/shown-status';
import { useProjects } from '../data/use-projects';
import { capitalize, formatCost } from '../format';
import { outcomeOf, StepName } from '../steps/step-name';
import { Chevron } from '../ui/chevron';
import { Cells, ColumnHeads } from '../ui/columns';
import { Kind } from '../ui/kind';
import { StatusIcon } from '../ui/status';
import { Tag } from '../ui/tag';
import { Ago, Duration } from '../ui/time';

const COLUMNS = {
  project: 'w-28 truncate @max-5xl:hidden',
  kind: 'w-24 @max-2xl:hidden',
  trigger: 'w-28 truncate @max-4xl:hidden',
  attempt: 'w-14 text-right @max-3xl:hidden',
  duration: 'w-16 text-right',
  cost: 'w-18 text-right @max-lg:hidden',
  created: 'w-18 text-right @max-md:hidden',
};

export function RunColumns({ className }: { className?: string }): ReactNode {
  return <ColumnHeads first="Run" columns={COLUMNS} className={className} />;
}

interface Props {
  run: Run;
  depth?: number;
  expansion?: { isOpen: boolean; toggle: () => void };
}

export function RunRow({ run, depth = 0, expansion }: Props): ReactNode {
  const { nameOf } = useProjects();
  const outcome = outcomeOf(run);
  const cells = {
    project: depth === 0 && nameOf(run.projectId),
    kind: <Kind kind={run.kind} />,
    trigger: [capitalize(run.triggerKind), run.triggerContext.trigger ?? run.triggerContext.channel]
      .filter(Boolean)
      .join(' · '),
    attempt: `#${run.attempt}`,
    duration: <Duration of={run} />,
    cost: formatCost(run),
    created: <Ago at={run.createdAt} />,
  };
  return (
    <div
      data-run={run.id}
      className="relative flex h-10 items-center gap-3 border-b gutter hover:bg-hover/60"
    >
      <div className="flex min-w-0 flex-1 items-center gap-2" style={{ paddingLeft: depth * 22 }}>
        {expansion && (
          <button
            type="button"
            aria-label={`${run.kind === 'workflow' ? 'Steps' : 'Log'} of ${run.title}`}
            aria-expanded={expansion.isOpen}
            onClick={expansion.toggle}
            className="z-10 -mr-1 -ml-2 grid size-7 shrink-0 place-items-center rounded hover:bg-line"
          >
            <Chevron open={expansion.isOpen} />
          </button>
        )}
        <StatusIcon status={shownStatus(run)} />
        <Link
          to={`/runs/${run.id}`}
          className={clsx(
            'flex min-w-0 items-center gap-2 after:absolute after:inset-0',
            depth === 0 && 'font-medium',
          )}
        >
          <StepName step={run} />
        </Link>
        {run.queue && <Tag>Place {run.queue.place}</Tag>}
        <span className="contents @max-lg:hidden">
          {outcome && <Tag>{outcome}</Tag>}
          {depth === 0 && run.pullRequest && <Tag>PR #{run.pullRequest.number}</Tag>}
        </span>
      </div>
      <Cells columns={COLUMNS} cells={cells} />
    </div>
  );
}

import { type ReactNode, useState } from 'react';
import { type Section, SECTIONS, type Today, type Work } from '../../domain/today/today';
import { SECTION_NAMES } from '../../domain/today/wording';
import { api } from '../data/api';
import { formatCost } from '../format';
import { Button } from '../ui/button';
import { ConfirmButton } from '../ui/confirm-button';
import { ReadyBatch } from './ready-batch';
import { WorkRow } from './work-row';

/** What needs nobody must not make the page long. */
const FIRST_FEW: Record<Section, number> = {
  ready: 20,
  questions: 10,
  failed: 8,
  working: 5,
  landed: 5,
  finished: 3,
};

export function Sections({ today }: { today: Today }): ReactNode {
  return SECTIONS.filter((section) => today[section].length > 0).map((section) => {
    const rows = today[section];
    return (
      <section
        key={section}
        id={section}
        aria-label={SECTION_NAMES[section]}
        tabIndex={-1}
        className="scroll-mt-3 space-y-2 outline-none"
      >
        <div className="flex h-7 items-center gap-2 px-2 md:px-0">
          <h2 className="text-[15px] font-semibold tracking-tight">{SECTION_NAMES[section]}</h2>
          <span className="mr-auto text-muted tabular-nums">
            {[rows.length, costOf(rows)].filter(Boolean).join(' · ')}
          </span>
          {section === 'failed' && rows.length > 1 && <DismissAllButton rows={rows} />}
        </div>
        {section === 'ready' ? <Ready rows={rows} /> : <Rows rows={rows} limit={FIRST_FEW[section]} />}
      </section>
    );
  });
}

/** A batch is decided as one, so it has a card of its own. */
function Ready({ rows }: { rows: Work[] }): ReactNode {
  const batches = new Map(rows.flatMap(({ batch }) => (batch ? [[batch.id, batch] as const] : [])));
  const single = rows.filter(({ batch }) => !batch);
  return (
    <div className="space-y-3">
      {[...batches.values()].map((batch) => (
        <ReadyBatch key={batch.id} batch={batch} rows={rows.filter((row) => row.batch?.id === batch.id)} />
      ))}
      {single.length > 0 && <Rows rows={single} limit={FIRST_FEW.ready} />}
    </div>
  );
}

function Rows({ rows, limit }: { rows: Work[]; limit: number }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll || rows.length === limit + 1 ? rows : rows.slice(0, limit);
  return (
    <ul className="divide-y card">
      {shown.map((work) => (
        <WorkRow key={work.id} work={work} />
      ))}
      {shown.length < rows.length && (
        <li className="p-1">
          <Button tone="quiet" className="w-full" onClick={() => setShowsAll(true)}>
            Show {rows.length - shown.length} more
          </Button>
        </li>
      )}
    </ul>
  );
}

function DismissAllButton({ rows }: { rows: Work[] }): ReactNode {
  return (
    <ConfirmButton
      button={{ tone: 'quiet', children: 'Dismiss all' }}
      question={`Dismiss all ${rows.length}?`}
      confirmation="Dismiss all"
      action={() => api.call('POST /today/dismissals', { ids: rows.map(({ id }) => id) })}
    >
      They leave this page. Their runs and their work are kept, and you can still retry them there.
    </ConfirmButton>
  );
}

function costOf(rows: Work[]): string {
  const sum = (field: 'totalCostUsd' | 'unpricedRuns'): number =>
    rows.reduce((total, row) => total + row[field], 0);
  return formatCost({ totalCostUsd: sum('totalCostUsd'), unpricedRuns: sum('unpricedRuns') }, '');
}

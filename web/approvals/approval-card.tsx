import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { formatMoment, SECOND } from '../format';
import { Markdown } from '../ui/markdown';
import { Loaded, Loading } from '../ui/states';
import { StatusIcon } from '../ui/status';
import { Ago } from '../ui/time';
import { Candidates, namesOf } from './candidates';
import { Choices } from './choices';
import { Evidence } from './evidence';
import { lineageOf, nameOfLast, stepsBefore } from './lineage';
import type { Approval } from './use-approvals';

export function ApprovalCard({ approval }: { approval: Approval }): ReactNode {
  const { id, rootRunId, startedAt, createdAt, spec } = approval;
  const root = useQuery(queries.tree({ id: rootRunId, rootRunId }));
  const lineage = root.data && lineageOf(root.data, id);
  const { nameOf } = useProjects();
  const askedAt = startedAt ?? createdAt;
  const deadline =
    spec.timeoutSeconds && new Date(Date.parse(askedAt) + spec.timeoutSeconds * SECOND).toISOString();

  return (
    <article aria-labelledby={id} className="card shadow-xs">
      <header className="flex flex-wrap items-center gap-x-4 border-b px-4 py-3">
        <h2 id={id} className="mr-auto flex min-w-0 items-center gap-2 text-[15px] font-semibold">
          <StatusIcon status="waiting" decorative />
          <Link to={`/runs/${rootRunId}?step=${id}`} className="wrap-anywhere hover:underline">
            {root.data?.title}{' '}
            <span className="font-normal text-muted">/ {lineage ? nameOfLast(lineage) : approval.title}</span>
          </Link>
        </h2>
        <p className="text-xs text-muted">
          {nameOf(approval.projectId)} · asked <Ago at={askedAt} />
          {deadline && ` · times out ${formatMoment(deadline)}`}
        </p>
      </header>
      <div className="space-y-4 p-4">
        {spec.message && <Markdown>{spec.message}</Markdown>}
        <Loaded query={root}>
          {(tree) => {
            if (!lineage) return <Loading />;
            const evidence = <Evidence work={approval} steps={stepsBefore(lineage)} costOf={tree} />;
            if (!spec.candidates) return evidence;
            return (
              <>
                <section aria-label="Earlier work" className="space-y-2">
                  <h3 className="font-semibold">Earlier work, which every candidate includes</h3>
                  {evidence}
                </section>
                <h3 className="mb-2 font-semibold">Candidates</h3>
                <Candidates candidates={spec.candidates} tree={tree} />
              </>
            );
          }}
        </Loaded>
      </div>
      <Choices approval={approval} candidates={namesOf(spec.candidates ?? [], root.data)} />
    </article>
  );
}

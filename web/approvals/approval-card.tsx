import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { isBatchApproval } from '../../domain/batch/ticking';
import { shorten } from '../../domain/common/text';
import { isReview, settingsOfReview } from '../../domain/policy/review';
import type { Run } from '../../domain/run/run';
import { OfferForm } from '../batch/offer-form';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { RunDiff } from '../diff/run-diff';
import { capitalize, formatMoment, SECOND, shortId } from '../format';
import { GIT_CHOICES, gitChoiceOf } from '../tasks/git-workflow-field';
import { Facts } from '../ui/facts';
import { Markdown } from '../ui/markdown';
import { Notice } from '../ui/notice';
import { Section } from '../ui/page';
import { Loaded, Loading } from '../ui/states';
import { StatusIcon } from '../ui/status';
import { Ago } from '../ui/time';
import { Candidates } from './candidates';
import { Choices } from './choices';
import { Evidence } from './evidence';
import { costBefore, lineageOf, nameOfLast, stepsBefore } from './lineage';
import { statusOf } from './outcome';
import type { Approval } from './use-approvals';

const MAX_INPUT_LENGTH = 200;

/** Keeps its size once it is decided, so that no other card moves under the pointer. */
export function ApprovalCard({ approval: listed }: { approval: Approval }): ReactNode {
  const { id, rootRunId, startedAt, createdAt, spec } = listed;
  const approval = { ...(useQuery(queries.run(id)).data ?? listed), spec };
  const root = useQuery(queries.tree({ id: rootRunId, rootRunId }));
  const lineage = root.data && lineageOf(root.data, id);
  const { nameOf } = useProjects();
  const askedAt = startedAt ?? createdAt;
  const deadline =
    spec.timeoutSeconds && new Date(Date.parse(askedAt) + spec.timeoutSeconds * SECOND).toISOString();

  return (
    <article aria-labelledby={id} className="card shadow-xs">
      <header className="sticky -top-px z-10 flex flex-wrap items-center gap-x-4 rounded-t-lg border-b bg-surface px-4 py-3">
        <h2 id={id} className="mr-auto flex min-w-0 items-center gap-2 text-[15px] font-semibold">
          <StatusIcon status={statusOf(approval)} decorative />
          <Link to={`/runs/${rootRunId}?step=${id}`} className="line-clamp-3 wrap-anywhere hover:underline">
            {root.data?.title}{' '}
            <span className="font-normal text-muted">/ {lineage ? nameOfLast(lineage) : approval.title}</span>
          </Link>
        </h2>
        <p className="text-xs text-muted">
          {nameOf(approval.projectId)} · run {shortId(rootRunId)} · asked <Ago at={askedAt} />
          {deadline && ` · times out ${formatMoment(deadline)}`}
        </p>
      </header>
      {isBatchApproval(approval) ? (
        <OfferForm approval={approval}>
          <Section title="All of them together">
            <RunDiff run={listed} />
          </Section>
        </OfferForm>
      ) : (
        <WorkAndChoices listed={listed} approval={approval} />
      )}
    </article>
  );
}

/** `listed` is the approval as it waited. The buttons stick within this box, which begins below the title. */
function WorkAndChoices({ listed, approval }: { listed: Approval; approval: Approval }): ReactNode {
  const { id, rootRunId, spec } = approval;
  const root = useQuery(queries.tree({ id: rootRunId, rootRunId }));
  const lineage = root.data && lineageOf(root.data, id);
  return (
    <div className="isolate">
      <div className="space-y-4 p-4">
        {spec.message && <Markdown>{spec.message}</Markdown>}
        {root.data && <Inputs root={root.data} />}
        <Loaded query={root}>
          {(tree) => {
            if (!lineage) return <Loading />;
            // The built-in workflow's conditions only route its work, and would look like checks of it.
            const steps = stepsBefore(lineage).filter(({ spec }) => spec.type !== 'if' || !isBuiltIn(tree));
            if (!spec.candidates) return <Evidence work={listed} steps={steps} cost={tree} />;
            return (
              <>
                <section aria-label="Earlier work" className="space-y-2">
                  <h3 className="font-semibold">Earlier work, which every candidate includes</h3>
                  <Evidence work={listed} steps={steps} cost={costBefore(lineage)} />
                </section>
                <h3 className="mb-2 font-semibold">Candidates</h3>
                <Candidates candidates={spec.candidates} group={lineage.at(-2) ?? tree} />
              </>
            );
          }}
        </Loaded>
        {spec.withheld?.map(({ choice, reason }) => (
          <Notice key={choice} tone="info">
            {capitalize(choice)} is not offered, since {reason}.
          </Notice>
        ))}
      </div>
      <Choices approval={approval} />
    </div>
  );
}

function isBuiltIn({ spec }: Run): boolean {
  return spec.type === 'workflow' && 'builtIn' in (spec.workflow ?? {});
}

/** An approval holds for these inputs only. The built-in workflow's are left out where they only repeat a default or the title. */
function Inputs({ root }: { root: Run }): ReactNode {
  if (isReview(root)) {
    const { gitWorkflow, draft = false, branch } = settingsOfReview(root);
    const facts = { 'Once approved': GIT_CHOICES[gitChoiceOf({ gitWorkflow, draft })], Branch: branch };
    return <Facts layout="row" facts={facts} />;
  }
  const { title, spec, input } = root;
  const declared = spec.type === 'workflow' ? spec.node.used?.inputs : undefined;
  const telling = Object.entries(input.inputs ?? {}).filter(
    ([name, value]) =>
      !isBuiltIn(root) ||
      (value !== title && JSON.stringify(value) !== JSON.stringify(declared?.[name]?.default)),
  );
  const texts = telling.map(([name, value]): [string, string] => [
    name,
    shorten(typeof value === 'string' ? value : JSON.stringify(value), MAX_INPUT_LENGTH),
  ]);
  return texts.length > 0 && <Facts layout="row" facts={Object.fromEntries(texts)} />;
}

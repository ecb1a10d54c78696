import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Run } from '../../domain/run';
import { useProjects } from '../data/use-projects';
import { capitalize, formatCost, shortId } from '../format';
import { IssueLink } from '../tasks/issue-link';
import { Facts } from '../ui/facts';
import { Ago, Duration } from '../ui/time';
import { Commit } from './commit';

export function RunFacts({ run }: { run: Run }): ReactNode {
  const { nameOf } = useProjects();
  const { spec } = run;
  const workflow = spec.type === 'workflow' && spec.workflow;
  const { workflowRunId, ...context } = run.triggerContext;
  const linkTo = (id: string | null): ReactNode =>
    id && (
      <Link to={`/runs/${id}`} className="link font-mono text-xs">
        {shortId(id)}
      </Link>
    );

  return (
    <Facts
      layout="row"
      facts={{
        Project: nameOf(run.projectId),
        Workflow: workflow && (
          <Link to={`/workflows/${workflow.id}?version=${workflow.version}`} className="link">
            {workflow.name} v{workflow.version}
          </Link>
        ),
        Agent:
          run.kind === 'agent' &&
          spec.type === 'sandbox' &&
          [spec.agent, spec.model, spec.reasoning].filter(Boolean).join(' · '),
        Trigger: [
          capitalize(run.triggerKind),
          ...Object.values(context).filter((value) => typeof value === 'string'),
        ].join(' · '),
        Created: <Ago at={run.createdAt} />,
        Duration: <Duration of={run} />,
        Cost: formatCost(run),
        Attempt: run.taskId ? (
          <Link to={`/tasks/${run.taskId}`} className="link">
            #{run.attempt} of its task
          </Link>
        ) : (
          `#${run.attempt}`
        ),
        Commit: run.commit && <Commit id={run.commit} />,
        Issue: 'issue' in spec && spec.issue && <IssueLink {...spec.issue} />,
        Decision: run.decidedBy && `${run.decidedBy} chose ${run.outcome ?? ''}`,
        Comment: run.comment,
        'Replay of': linkTo(run.replayOfRunId),
        'Reused from': linkTo(run.reusedFromRunId),
      }}
    />
  );
}

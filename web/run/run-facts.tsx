import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { providerOf } from '../../domain/agent/choice';
import { type Budget, describeTokens, formatUsd, tokensOf } from '../../domain/usage/budget';
import { DEFAULT_SECRETS, isSignIn } from '../../domain/agent/provider';
import { nameOfOutcome } from '../../domain/run/candidates';
import type { Run } from '../../domain/run/run';
import { secretsHandedTo } from '../../domain/run/derive-spec';
import type { RunSpec, SandboxSpec } from '../../domain/run/spec';
import { api } from '../data/api';
import { read } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { capitalize, formatCost, formatCount, formatMoment, shortId } from '../format';
import { ReceiptLink } from '../receipt/receipt';
import { describeAgent } from '../tasks/agent-fields';
import { IssueLink } from '../tasks/issue-link';
import { TraceLink } from '../traces/trace-link';
import { RunOrigin } from '../triggers/run-origin';
import { Facts } from '../ui/facts';
import { ExternalLink } from '../ui/markdown';
import { Ago, Duration } from '../ui/time';
import { Commit } from './commit';

export function RunFacts({ run }: { run: Run }): ReactNode {
  const { nameOf } = useProjects();
  const { data: trace } = useQuery(read(['trace', run.id], () => api.call('GET /runs/:id/trace', run.id)));
  const { spec, usage } = run;
  const sandbox = spec.type === 'sandbox' ? spec : undefined;
  const batch = spec.type === 'batch' ? spec : undefined;
  const { usd, tokens } = budgetOf(spec) ?? {};
  const notBefore = run.status === 'waiting' && run.input.recovery?.notBefore;
  const workflow = spec.type === 'workflow' && spec.workflow;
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
        Workflow:
          workflow &&
          ('id' in workflow ? (
            <Link to={`/workflows/${workflow.id}?version=${workflow.version}`} className="link">
              {workflow.name} v{workflow.version}
            </Link>
          ) : 'path' in workflow ? (
            `${workflow.path} of ${workflow.commit.slice(0, 8)}`
          ) : (
            `${workflow.name} (built in)`
          )),
        Lands: batch && (batch.land === 'merge' ? 'By merging' : 'As a pull request'),
        'Ready by': !run.finishedAt && batch?.readyBy && formatMoment(batch.readyBy),
        Agent: run.kind === 'agent' && sandbox && describeAgent(sandbox),
        Profile: sandbox?.profile?.name,
        Priority: run.priority !== 'normal' && capitalize(run.priority),
        Trigger: <RunOrigin run={run} />,
        Created: <Ago at={run.createdAt} />,
        Duration: <Duration of={run} />,
        'Goes on at': notBefore && formatMoment(notBefore),
        Cost: usd ? `${formatCost(run, formatUsd(0))} of ${formatUsd(usd)}` : formatCost(run),
        Tokens: usage.calls > 0 && (
          <span title={describeTokens(usage)}>
            {formatCount(tokensOf(usage))}
            {tokens && ` of ${formatCount(tokens)}`}
          </span>
        ),
        Attempt: run.taskId ? (
          <Link to={`/tasks/${run.taskId}`} className="link">
            #{run.attempt} of its task
          </Link>
        ) : (
          `#${run.attempt}`
        ),
        Commit: run.commit && <Commit id={run.commit} />,
        Receipt: run.finishedAt && run.commit && run.kind !== 'shell' && !run.input.row && (
          <ReceiptLink run={run} />
        ),
        Branch: run.branch && <code className="font-mono text-xs">{run.branch}</code>,
        'Pull request': run.pullRequest && (
          <ExternalLink href={run.pullRequest.url}>#{run.pullRequest.number}</ExternalLink>
        ),
        'Secrets in the sandbox': sandbox && secretsInside(sandbox).join(', '),
        Issue: 'issue' in spec && spec.issue && <IssueLink {...(run.input.issue ?? spec.issue)} />,
        Decision: run.decidedBy && `${run.decidedBy} chose ${nameOfOutcome(run) ?? ''}`,
        Comment: run.comment,
        'Follows up': linkTo(run.followUpOfRunId),
        'Replay of': run.replayOfRunId !== run.followUpOfRunId && linkTo(run.replayOfRunId),
        'Reused from': linkTo(run.reusedFromRunId),
        Trace: trace?.isTraced && <TraceLink {...trace} />,
      }}
    />
  );
}

function budgetOf(spec: RunSpec): Budget | undefined {
  if (spec.type === 'sandbox') return spec.budget;
  if (spec.type === 'batch') return { usd: spec.budgetUsd ?? undefined };
  return spec.type === 'workflow' && spec.workflow ? spec.node.used?.budget : undefined;
}

function secretsInside(spec: SandboxSpec): string[] {
  const provider = providerOf(spec);
  const signIn = isSignIn(provider) ? [spec.profile?.credential ?? DEFAULT_SECRETS[provider][0]] : [];
  return [...new Set([...signIn, ...secretsHandedTo(spec).map(({ secret }) => secret)])];
}

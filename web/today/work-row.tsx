import clsx from 'clsx';
import {
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleSlash,
  CircleX,
  GitMerge,
  GitPullRequestArrow,
  GitPullRequestClosed,
  LoaderCircle,
  Lock,
  type LucideIcon,
  MessageCircleQuestion,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { counted } from '../../domain/common/text';
import { describeLine } from '../../domain/receipt/wording';
import { SECTION_OF, type Work, type WorkState } from '../../domain/today/today';
import { mainFindingsOf, STATE_NAMES } from '../../domain/today/wording';
import { useProjects } from '../data/use-projects';
import { ChangeCount } from '../diff/change-count';
import { formatCost } from '../format';
import { StepButtons } from '../next-steps/step-buttons';
import { FailureText } from '../run/failure-text';
import { ExternalLink } from '../ui/markdown';
import { Ago } from '../ui/time';
import { Actions, DismissButton } from './actions';
import { Answer } from './answer';

const ICONS: Record<WorkState, [LucideIcon, string]> = {
  approval: [CirclePause, 'text-waiting'],
  offered: [CircleCheck, 'text-succeeded'],
  pull_request: [GitPullRequestArrow, 'text-succeeded'],
  asking: [MessageCircleQuestion, 'text-waiting'],
  failed: [CircleX, 'text-failed'],
  blocked: [Lock, 'text-muted'],
  left_out: [CircleSlash, 'text-failed'],
  landed_unverified: [GitMerge, 'text-failed'],
  working: [LoaderCircle, 'text-running motion-safe:animate-spin'],
  waiting: [CircleDashed, 'text-muted'],
  landed: [GitMerge, 'text-succeeded'],
  done: [CircleCheck, 'text-muted'],
  unchanged: [CircleMinus, 'text-muted'],
  rejected: [CircleSlash, 'text-muted'],
  closed: [GitPullRequestClosed, 'text-muted'],
  cancelled: [CircleSlash, 'text-muted'],
};

export function WorkRow({ work }: { work: Work }): ReactNode {
  const { state, title, runId, batch, reason, question, nextSteps } = work;
  const [Icon, colour] = ICONS[state];
  return (
    <li aria-label={title} className="flex gap-2.5 px-3 py-2.5 md:px-4">
      <Icon
        size={16}
        role="img"
        aria-label={STATE_NAMES[state]}
        className={clsx('mt-0.5 shrink-0', colour)}
      />
      <div className="flex min-w-0 flex-1 gap-x-4 gap-y-1.5 max-md:flex-col md:items-start">
        <div className="min-w-0 flex-1 space-y-0.5 wrap-anywhere">
          <Link to={`/runs/${runId ?? batch?.id}`} className="line-clamp-2 w-fit font-medium hover:underline">
            {title}
          </Link>
          <Facts work={work} />
          {reason && (
            <p className={clsx('line-clamp-4', SECTION_OF[state] !== 'failed' && 'text-muted')}>
              <FailureText message={reason} />
            </p>
          )}
          <Findings work={work} />
          <StepButtons steps={nextSteps.filter(({ action }) => action !== 'message')} />
          {question && <Answer key={question.id} question={question} />}
        </div>
        <div className="flex shrink-0 flex-wrap gap-1.5 empty:hidden">
          <Actions work={work} />
        </div>
      </div>
      {SECTION_OF[state] === 'failed' && <DismissButton work={work} />}
    </li>
  );
}

function Facts({ work }: { work: Work }): ReactNode {
  const { state, projectId, batch, issueNumber, pullRequest, changes, attempts, at } = work;
  const { active, nameOf } = useProjects();
  const section = SECTION_OF[state];
  const cost = formatCost(work, '');
  return (
    <p className="flex flex-wrap gap-x-3 text-xs text-muted [&_a]:underline">
      {section === 'finished' && <span>{STATE_NAMES[state]}</span>}
      {active.length > 1 && <span>{nameOf(projectId)}</span>}
      {batch && section !== 'ready' && <span className="max-w-48 truncate">{batch.title}</span>}
      {issueNumber && <span>Issue #{issueNumber}</span>}
      {pullRequest && section !== 'ready' && (
        <ExternalLink href={pullRequest.url}>Pull request #{pullRequest.number}</ExternalLink>
      )}
      {section !== 'landed' && changes && changes.files > 0 && <ChangeCount {...changes} />}
      {attempts > 1 && <span>{counted(attempts, 'attempt')}</span>}
      {cost && <span>{cost}</span>}
      <Ago at={at} />
    </p>
  );
}

function Findings({ work }: { work: Work }): ReactNode {
  return mainFindingsOf(work).map((line, index) => (
    <p
      key={index}
      className={clsx(
        'text-xs',
        line.level === 'failed'
          ? 'text-failed'
          : line.level === 'warning'
            ? 'text-waiting'
            : 'text-succeeded',
      )}
    >
      {describeLine(line)}
    </p>
  ));
}

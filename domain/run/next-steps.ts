// Next steps are worked out when a run is read. So they are never stale, and a failure of any release has them.
import type { NextStep } from '../common/next-step';
import { appOf } from '../forge/location';
import { locateRepo } from '../project/repo-url';
import { isUnpublished } from '../publishing/publication';
import type { RunEvent } from './event';
import type { Failure, FailureCode } from './failure';
import { refusedHostsIn } from './obstacles';
import type { Run } from './run';

type FailedRun = Pick<Run, 'id' | 'projectId' | 'taskId' | 'parentRunId' | 'spec'>;

/** How a message about a project's monthly budget begins. */
export const MONTHLY_BUDGET_OF = 'This month, the project';
export const ORGANISATION_BUDGET_OF = 'This month, the organisation';

/** Narrow, since such a message also quotes what the remote or the forge has said. */
const REFUSED_SECRET = /(?:refused|token in) the secret (\w+)/;

const TASK_FIELDS: Partial<Record<FailureCode, string>> = {
  timeout: 'limits.timeoutSeconds',
  idle_timeout: 'limits.idleSeconds',
  out_of_memory: 'limits.memoryMb',
  output_limit: 'limits.outputMb',
  disk_limit: 'limits.diskMb',
  work_too_large: 'limits.bundleMb',
  too_many_questions: 'limits.questions',
  context_too_long: 'prompt',
  budget_exceeded: 'budget.usd',
  model_unpriced: 'budget.tokens',
  model_unavailable: 'model',
  branch_missing: 'ref',
};

const PROJECT_FIELDS: Partial<Record<FailureCode, string>> = {
  repo_unreachable: 'repoUrl',
  repo_auth: 'credential.secret',
  branch_missing: 'baseBranch',
  forge_error: 'forge.kind',
  image_unusable: 'image',
  setup_failed: 'setup',
  service_failed: 'services',
  nothing_to_verify: 'verify',
};

const PROFILE_FIELDS: Partial<Record<FailureCode, string>> = {
  model_unpriced: 'prices',
  rate_limit: 'onLimit.action',
  quota: 'onLimit.action',
};

/** Mended in a workflow's file, as are the settings that a task would have. */
const WORKFLOW_FAULTS: FailureCode[] = [
  'output_invalid',
  'merge_conflict',
  'visits_exhausted',
  'unchecked_commit',
  'not_published',
  'expression_error',
];

export function withNextSteps(failure: Failure, run: FailedRun): Failure {
  const nextSteps = [
    ...refusedHostsIn(failure).map((host) => allowHost(run.projectId, host)),
    ...secretSteps(failure),
    ...editSteps(failure, run),
    // A batch lands only by its approval.
    ...(['batch', 'landing'].includes(run.spec.type) ? [] : publishSteps(failure, run.id)),
  ];
  return nextSteps.length > 0 ? { ...failure, nextSteps } : failure;
}

function editSteps({ code, message }: Failure, run: FailedRun): NextStep[] {
  const { projectId, taskId, parentRunId, spec } = run;
  const edit = (of: 'task' | 'project' | 'profile', id?: string | null, field?: string): NextStep[] =>
    id && field ? [{ action: 'edit', of, id, field }] : [];

  // A run has several budgets, and only the message tells which one it has reached.
  if (code === 'budget_exceeded' && message.includes(MONTHLY_BUDGET_OF)) {
    return edit('project', projectId, 'monthlyBudgetUsd');
  }
  if (code === 'budget_exceeded' && message.includes(ORGANISATION_BUDGET_OF)) return [];
  // What an app may not do is mended on GitHub, and not by giving the project a token or a forge.
  const hasApp = 'repoUrl' in spec && appOf(spec) !== undefined;
  if (hasApp && (code === 'repo_auth' || code === 'forge_error')) return [];
  if (code === 'repo_auth' && 'repoUrl' in spec && locateRepo(spec.repoUrl)?.transport === 'ssh') {
    return REFUSED_SECRET.test(message) ? [] : edit('project', projectId, 'credential.knownHosts');
  }

  const shared = edit('project', projectId, PROJECT_FIELDS[code]);
  if (spec.type === 'workflow' && spec.workflow && shared.length === 0) {
    const isInFile = code in TASK_FIELDS || WORKFLOW_FAULTS.includes(code);
    return isInFile && 'id' in spec.workflow
      ? [{ action: 'edit', of: 'workflow', id: spec.workflow.id }]
      : [];
  }
  if (spec.type !== 'sandbox') return shared;

  const capsTokens = code === 'budget_exceeded' && /budget of \d+ tokens/.test(message);
  return [
    ...edit('profile', spec.profile?.id, PROFILE_FIELDS[code]),
    // A node's task follows its workflow's file, and cannot be edited.
    ...edit('task', parentRunId ? null : taskId, capsTokens ? 'budget.tokens' : TASK_FIELDS[code]),
    ...shared,
  ];
}

function secretSteps({ code, message }: Failure): NextStep[] {
  const name = secretNamedIn(message);
  switch (code) {
    case 'secret_not_allowed':
      return name ? [{ action: 'allow_secret', name }] : [];
    case 'auth':
    case 'secret_missing':
    case 'secret_unreadable':
    case 'secret_in_work':
      return [{ action: 'set_secret', name }];
    case 'model_unavailable':
      return name ? [{ action: 'set_secret', name }] : [];
    case 'repo_auth':
    case 'forge_error':
    case 'publish_failed':
      return setSecretNamedIn(message);
    default:
      return [];
  }
}

/** For what a git remote or a forge has refused. */
export function setSecretNamedIn(message: string): NextStep[] {
  const name = REFUSED_SECRET.exec(message)?.[1];
  return name ? [{ action: 'set_secret', name }] : [];
}

/**
 * Messages say "the secret NAME" or "no secret NAME", and those of release 0.1 also give it in a command.
 * The last one counts, since Runtree's own advice comes after any text that it quotes.
 */
function secretNamedIn(message: string): string | undefined {
  const mentions = /(?:\b(?:[Tt]he|no) secret|`runtree secret (?:set|allow)) (?!again\b)(\w+)/g;
  return [...message.matchAll(mentions)].at(-1)?.[1];
}

export function publishSteps({ code }: Failure, runId: string): NextStep[] {
  if (code === 'token_in_work') return [{ action: 'publish', runId, passFixtures: true }];
  return isUnpublished(code) ? [{ action: 'publish', runId }] : [];
}

/** The gateway's notice of a host that it has refused. */
export function nextStepsOfEvent({ type, data: { refusedHost, projectId } }: RunEvent): NextStep[] {
  return type === 'notice' && typeof refusedHost === 'string' && typeof projectId === 'string'
    ? [allowHost(projectId, refusedHost)]
    : [];
}

function allowHost(projectId: string, host: string): NextStep {
  return { action: 'edit', of: 'project', id: projectId, field: 'allowedHosts', add: host };
}

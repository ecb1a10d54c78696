import { z } from 'zod';
import { type Check, ForgeError, type RequiredCheck } from '../../domain/forge/forge';
import { runAsCheck, type CiRun, currentRuns } from './ci-runs';
import type { ForgeHttp } from './http';
import { Text } from './hub-shapes';
import { type ChecksReader, type LoggedCheck, nullIfNotFound } from './rest-forge';

const Status = z.object({ context: z.string(), state: z.string(), target_url: Text, description: Text });
const Statuses = z.object({ statuses: z.array(Status) }).transform(({ statuses }) => statuses);

const Job = z.object({ id: z.number(), name: Text, conclusion: z.string().nullable(), html_url: Text });
type Job = z.infer<typeof Job>;
const Jobs = z.object({ jobs: z.array(Job) }).transform(({ jobs }) => jobs);

const WorkflowRun = Job.extend({
  workflow_id: z.number(),
  check_suite_id: z.number().nullish(),
  event: Text,
  head_branch: Text,
}).transform((run): CiRun & { suiteId?: number | null } => ({
  ...toCheck(run),
  description: run.conclusion ? `The workflow's conclusion is ${run.conclusion}.` : '',
  id: run.id,
  suiteId: run.check_suite_id,
  workflow: String(run.workflow_id),
  startedBy: `${run.event} ${run.head_branch}`,
  isSkipped: run.conclusion === 'skipped',
}));
const WorkflowRuns = z
  .object({ workflow_runs: z.array(WorkflowRun) })
  .transform(({ workflow_runs }) => workflow_runs);

const CheckRun = Job.extend({
  app: z.object({ slug: Text }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
  output: z.object({ title: Text, summary: Text }),
});
type CheckRun = z.infer<typeof CheckRun>;
const CheckRuns = z.object({ check_runs: z.array(CheckRun) }).transform(({ check_runs }) => check_runs);

/** The branch shows this to every reader. Its `/protection` is for administrators only. */
const Branch = z.object({
  protection: z
    .object({
      required_status_checks: z.object({ enforcement_level: Text, contexts: z.array(z.string()) }).nullish(),
    })
    .nullish(),
});

const Rule = z.object({
  type: Text,
  parameters: z
    .object({ required_status_checks: z.array(z.object({ context: z.string() })).optional() })
    .nullish(),
});

const STATES: Partial<Record<string, Check['state']>> = {
  pending: 'pending',
  // A run that waits for a person's permission is nothing that an agent could mend.
  action_required: 'pending',
  success: 'succeeded',
  neutral: 'succeeded',
  skipped: 'succeeded',
  cancelled: 'cancelled',
  stale: 'cancelled',
};

export class GitHubChecks implements ChecksReader {
  constructor(
    private readonly http: ForgeHttp,
    private readonly repo: string,
  ) {}

  async read(commit: string): Promise<LoggedCheck[]> {
    const { http, repo } = this;
    const statuses = await http.list(Statuses, `${repo}/commits/${commit}/status`);
    // Not found where Actions is switched off.
    const runs =
      (await http.list(WorkflowRuns, `${repo}/actions/runs`, { head_sha: commit }).catch(nullIfNotFound)) ??
      [];
    // A fine-grained token cannot be given the right to read check runs, only the jobs of Actions.
    const checkRuns = await http
      .list(CheckRuns, `${repo}/commits/${commit}/check-runs`)
      .catch(nullIfForbidden);
    const inSuites = (belongs: (suiteId?: number) => boolean): LoggedCheck[] | undefined =>
      checkRuns?.filter(({ check_suite }) => belongs(check_suite?.id)).map((run) => this.ofCheckRun(run));

    const checks: LoggedCheck[] = statuses.map(({ context, state, target_url, description }) => ({
      name: context,
      state: STATES[state] ?? 'failed',
      url: target_url || null,
      description,
    }));
    checks.push(...(inSuites((id) => !runs.some(({ suiteId }) => suiteId === id)) ?? []));
    for (const run of currentRuns(runs)) {
      const jobs = inSuites((id) => id === run.suiteId) ?? (await this.jobsOf(run));
      checks.push(...jobs, ...runAsCheck(run, jobs));
    }
    return checks;
  }

  async required(base: string, _commit: string, reported: Check[]): Promise<RequiredCheck[]> {
    const { http, repo } = this;
    const branch = await http
      .get(Branch, `${repo}/branches/${encodeURIComponent(base)}`)
      .catch(nullIfNotFound);
    const rules = await listRules(http, repo, base);

    const protection = branch?.protection?.required_status_checks;
    const names = new Set([
      ...(protection && protection.enforcement_level !== 'off' ? protection.contexts : []),
      ...rules
        .flatMap(({ parameters }) => parameters?.required_status_checks ?? [])
        .map(({ context }) => context),
    ]);
    return [...names].map((name) => ({
      name,
      isNamed: true,
      isMet: reported.some((check) => check.name === name && check.state === 'succeeded'),
    }));
  }

  private ofCheckRun({ app, output, ...run }: CheckRun): LoggedCheck {
    return {
      ...(app?.slug === 'github-actions' ? this.withLog(run) : toCheck(run)),
      description: [output.title, output.summary].filter(Boolean).join('\n'),
    };
  }

  private async jobsOf({ id }: CiRun): Promise<LoggedCheck[]> {
    const jobs = await this.http.list(Jobs, `${this.repo}/actions/runs/${id}/jobs`);
    return jobs.map((job) => this.withLog(job));
  }

  private withLog(job: Job): LoggedCheck {
    return { ...toCheck(job), logPath: `${this.repo}/actions/jobs/${job.id}/logs` };
  }
}

/** Those of the branch's rulesets. An old server has none, and a plan without them forbids the call. */
export async function listRules(
  http: ForgeHttp,
  repo: string,
  branch: string,
): Promise<z.infer<typeof Rule>[]> {
  const path = `${repo}/rules/branches/${encodeURIComponent(branch)}`;
  return (await http.list(z.array(Rule), path).catch(nullIfForbidden).catch(nullIfNotFound)) ?? [];
}

function toCheck({ name, conclusion, html_url }: Job): Check {
  return { name, state: STATES[conclusion ?? 'pending'] ?? 'failed', url: html_url || null, description: '' };
}

function nullIfForbidden(error: unknown): null {
  if (error instanceof ForgeError && error.fault === 'permission') return null;
  throw error;
}

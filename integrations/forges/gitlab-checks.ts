import { z } from 'zod';
import { type Check, isOwnStatus, type RequiredCheck } from '../../domain/forge/forge';
import { runAsCheck, type CiRun, currentRuns } from './ci-runs';
import type { ForgeHttp } from './http';
import { Text } from './hub-shapes';
import { type ChecksReader, type LoggedCheck, nullIfNotFound } from './rest-forge';

const Status = z.object({
  id: z.number(),
  pipeline_id: z.number().nullish(),
  name: z.string(),
  status: z.string(),
  allow_failure: z.boolean().nullish(),
  target_url: Text,
  description: Text,
});
type Status = z.infer<typeof Status>;

const Pipeline = z
  .object({ id: z.number(), sha: z.string(), ref: Text, source: Text, status: z.string(), web_url: Text })
  .transform(({ id, sha, ref, source, status, web_url }): CiRun & { sha: string } => ({
    ...{ id, sha, name: 'pipeline', state: stateOf(status), url: web_url || null, description: '' },
    // What another CI reports can have a pipeline to itself.
    workflow: source === 'external' ? source : 'own',
    startedBy: ref,
    isSkipped: status === 'skipped',
  }));
type Pipeline = z.infer<typeof Pipeline>;

const ListedRequest = z.object({ iid: z.int(), state: z.string(), sha: Text });
const Request = z.object({ head_pipeline: Pipeline.nullish() });
const Commit = z.object({ parent_ids: z.array(z.string()) });
const StatusCheck = z.object({ name: z.string(), status: z.string() });

const MergeRules = z.object({
  only_allow_merge_if_pipeline_succeeds: z.boolean().nullish(),
  allow_merge_on_skipped_pipeline: z.boolean().nullish(),
  only_allow_merge_if_all_status_checks_passed: z.boolean().nullish(),
});

export class GitLabChecks implements ChecksReader {
  constructor(
    private readonly http: ForgeHttp,
    private readonly project: string,
  ) {}

  async read(commit: string): Promise<LoggedCheck[]> {
    const all = await this.pipelines(commit);
    const current = currentRuns(all);
    const replaced = all.filter((pipeline) => !current.includes(pipeline));

    const statuses = [];
    for (const sha of new Set([commit, ...current.map((pipeline) => pipeline.sha)])) {
      statuses.push(...(await this.statuses(sha)));
    }
    const latest = new Map(
      statuses
        .filter(({ pipeline_id }) => !replaced.some(({ id }) => id === pipeline_id))
        .sort((a, b) => a.id - b.id)
        .map((status) => [`${status.pipeline_id ?? ''} ${status.name}`, status]),
    );
    const checks: LoggedCheck[] = [...latest.values()].map((status) => ({
      name: status.name,
      state: stateOf(status.status, status.allow_failure),
      url: status.target_url || null,
      description: status.description,
      logPath: `${this.project}/jobs/${status.id}/trace`,
    }));

    for (const pipeline of current) {
      for (const check of runAsCheck(pipeline, checks)) {
        checks.push(
          check.state === 'failed' ? { ...check, description: await this.errorsOf(pipeline) } : check,
        );
      }
    }
    return checks;
  }

  /** GitLab has these rules for the project, and not for each branch. */
  async required(_base: string, commit: string): Promise<RequiredCheck[]> {
    const rules = await this.http.get(MergeRules, this.project);
    const required: RequiredCheck[] = [];
    if (rules.only_allow_merge_if_pipeline_succeeds) {
      const statuses = await this.statuses(commit);
      const isMet = currentRuns(await this.pipelines(commit)).some(
        ({ id, state, isSkipped }) =>
          state === 'succeeded' &&
          (!isSkipped || rules.allow_merge_on_skipped_pipeline) &&
          !areAllOwn(statuses.filter(({ pipeline_id }) => pipeline_id === id)),
      );
      required.push({ name: 'pipeline', isNamed: false, isMet });
    }
    if (rules.only_allow_merge_if_all_status_checks_passed) {
      for (const path of await this.mergeRequests(commit)) {
        for (const { name, status } of await this.http.list(z.array(StatusCheck), `${path}/status_checks`)) {
          required.push({ name, isNamed: false, isMet: status === 'passed' });
        }
      }
    }
    return required;
  }

  private statuses(commit: string): Promise<Status[]> {
    return this.http.list(z.array(Status), `${this.project}/repository/commits/${commit}/statuses`);
  }

  /** A merged results pipeline runs on a commit of its own, which merges this one into the base. */
  private async pipelines(commit: string): Promise<Pipeline[]> {
    const { http, project } = this;
    const pipelines = await http.list(z.array(Pipeline), `${project}/pipelines`, { sha: commit });
    for (const path of await this.mergeRequests(commit)) {
      const { head_pipeline: head } = await http.get(Request, path);
      if (!head || head.sha === commit) continue;
      const merge = await http.get(Commit, `${project}/repository/commits/${head.sha}`).catch(nullIfNotFound);
      if (merge?.parent_ids.slice(1).includes(commit)) pipelines.push(head);
    }
    return pipelines;
  }

  /** The paths of the open ones that have this commit as their head. */
  private async mergeRequests(commit: string): Promise<string[]> {
    const path = `${this.project}/repository/commits/${commit}/merge_requests`;
    return (await this.http.list(z.array(ListedRequest), path))
      .filter(({ state, sha }) => state === 'opened' && sha === commit)
      .map(({ iid }) => `${this.project}/merge_requests/${iid}`);
  }

  private async errorsOf({ id }: Pipeline): Promise<string> {
    return (await this.http.get(z.object({ yaml_errors: Text }), `${this.project}/pipelines/${id}`))
      .yaml_errors;
  }
}

/** GitLab makes a pipeline for Runtree's status if the commit has none. */
function areAllOwn(statuses: Status[]): boolean {
  return statuses.length > 0 && statuses.every(isOwnStatus);
}

function stateOf(status: string, mayFail?: boolean | null): Check['state'] {
  if (status === 'success' || status === 'skipped') return 'succeeded';
  if (mayFail && ['failed', 'canceled', 'manual'].includes(status)) return 'succeeded';
  if (status === 'canceled') return 'cancelled';
  return status === 'failed' ? 'failed' : 'pending';
}

// Giving an issue to Runtree (a handover) approves its text at that moment. Later edits do not reach the agent.
import { ForgeError, type Issue } from '../../domain/forge/forge';
import {
  type Handover,
  handoverOf,
  issueNumberIn,
  type IssueText,
  issueText,
} from '../../domain/forge/issue';
import { RunFault } from '../../domain/run/failure';
import type { SourcedRun } from '../../domain/run/stored';
import type { Forge } from '../../integrations/forges/forge';
import type { Db } from '../../store/database';
import { findLatestIssueRun, recordHandover } from '../../store/handovers';
import { loadRun } from '../../store/runs';
import type { Services } from '../services';
import { forgeOf, itemOrRootOf, rootOf } from '../work/repository';

/** Stores the issue's text when the run is accepted, since the issue may be edited while the run is queued. */
export async function noteHandover(services: Services, runId: string): Promise<void> {
  const root = await rootOf(services.db, await loadRun(services.db, runId));
  try {
    const linked = !(await findHandover(services.db, root)) && (await locateIssue(services, root));
    if (!linked) return;
    const issue = await linked.forge.readIssue(linked.number);
    await recordHandover(services.db, root.id, handoverOf(issue, root.createdAt));
  } catch (error) {
    // The run reads the issue again as it begins, and reports the fault if it lasts.
    if (!(error instanceof ForgeError || error instanceof RunFault)) throw error;
  }
}

/** Undefined unless the issue is in the project's own repository. */
export async function locateIssue(
  services: Services,
  root: SourcedRun,
): Promise<{ forge: Forge; number: number } | undefined> {
  const link = root.spec.issue;
  const forge = link && (await forgeOf(services, root));
  const number = link && forge && issueNumberIn(forge.repository, link);
  return number ? { forge, number } : undefined;
}

/** The run's own handover, or that of the run which it repeats or continues. */
export async function findHandover(db: Db, root: SourcedRun): Promise<Handover | undefined> {
  const { issue, handover } = root.input;
  if (issue) return handoverOf(issue, issue.handedOverAt ?? root.createdAt);
  if (handover) return handover;

  // When a trigger starts a task, nobody has read its issue, so the last handover by a person still applies.
  const isUnattended = root.taskId && root.triggerKind !== 'manual';
  const beforeId =
    root.replayOfRunId ?? root.followUpOfRunId ?? (isUnattended && (await findLatestIssueRun(db, root)));
  return beforeId ? findHandover(db, await itemOrRootOf(db, await loadRun(db, beforeId))) : undefined;
}

/** What an agent may read of an issue. */
export async function admittedText(forge: Forge, issue: Issue, handover: Handover): Promise<IssueText> {
  const writers = new Set<string>();
  for (const author of new Set(issue.comments.map((comment) => comment.author))) {
    if (await forge.mayWrite(author).catch(falseIfForbidden)) writers.add(author);
  }
  return issueText(issue, handover, writers);
}

/** Gitea tells only a repository's administrator who may write. */
function falseIfForbidden(error: unknown): false {
  if (error instanceof ForgeError && error.fault === 'permission') return false;
  throw error;
}

// Hands a backlog over. The repository and the forge are read first, and the batch is then recorded in one transaction.
import { describeSkipped, selectEntries, titleFor } from '../../domain/batch/backlog';
import type { Item, Skipped } from '../../domain/batch/batch';
import { agentFor } from '../../domain/batch/item-agent';
import { type BatchInput, BatchPlan } from '../../domain/batch/request';
import { Refusal } from '../../domain/common/refusal';
import type { Run } from '../../domain/run/run';
import { type BatchSpec, SourceSpec } from '../../domain/run/spec';
import { titleOf } from '../../domain/task/task';
import { whyNobodyCanDecide } from '../../domain/workflow/check-approvers';
import { type Db, lockName } from '../../store/database';
import { selectMembers } from '../../store/members';
import { refuseOwnVerify } from '../policy/admit';
import { acceptRun, findAccepted, type Requester } from '../runs/accept';
import { refuseUnusableSecrets } from '../secrets/objections';
import type { Services } from '../services';
import { skipWorkInHand } from './in-hand';
import { type Backlog, readBacklog } from './read-backlog';

/** For a schedule this is a quiet night, and no failure. */
export class NothingToDo extends Refusal {}

/** It may still refuse the batch, in the transaction that records it. */
type LastCheck = (tx: Db) => Promise<void>;

export function startBatch(
  services: Services,
  requester: Requester,
  input: BatchInput,
  check?: LastCheck,
): Promise<Run> {
  return accept(services, requester, input, { request: ['batch', input], check });
}

/** The same items start afresh, with their issues and the project as they are now. */
export function startAfresh(
  services: Services,
  requester: Requester,
  { projectId, priority }: Pick<Run, 'projectId' | 'priority'>,
  { title, verify, require, land, approvers, concurrency, budgetUsd, ref, items }: BatchSpec,
  { request, check }: { request: unknown; check: LastCheck },
): Promise<Run> {
  const input = {
    ...{ projectId, priority, title, verify, require, land },
    ...{ ref: ref ?? undefined, approvers: approvers ?? undefined, concurrency: concurrency ?? undefined },
    budget: { usd: budgetUsd ?? undefined },
  };
  return accept(services, requester, input, { request, check, earlier: items });
}

/** A dry run. It is refused for whatever the batch would be, except for having nothing to do. */
export async function previewBatch(
  services: Services,
  requester: Requester,
  input: BatchInput,
): Promise<BatchPlan> {
  const backlog = await readBacklog(services, requester, input);
  refuseOwnVerify(backlog.project, input.verify);
  const spec = specOf(input, backlog);
  await refuseUnusableSecrets(services.db, requester, { projectId: backlog.project.id, spec });
  const warning =
    input.approvers && whyNobodyCanDecide(input.approvers, await selectMembers(services.db, requester));
  return BatchPlan.parse({ ...spec, commit: backlog.commit, warnings: warning ? [warning] : [] });
}

async function accept(
  services: Services,
  requester: Requester,
  input: BatchInput,
  { request, earlier, check }: { request: unknown; earlier?: Item[]; check?: LastCheck },
): Promise<Run> {
  // A repeated request gets its answer even if the forge has none now.
  const accepted = await findAccepted(services.db, requester, request);
  if (accepted) return accepted;

  const backlog = await readBacklog(services, requester, input, earlier);
  const { project } = backlog;
  if (!earlier) refuseOwnVerify(project, input.verify);
  return acceptRun(services, requester, request, async (tx) => {
    // Of two batches that want one issue, the second sees the first.
    await lockName(tx, `handover:${project.id}`);
    await check?.(tx);
    const spec = specOf(input, { ...backlog, entries: await skipWorkInHand(tx, project, backlog.entries) });
    if (spec.items.length === 0) throw new NothingToDo('conflict', whyNothing(input, spec.skipped));
    return { kind: 'workflow', projectId: project.id, attempt: 1, spec, priority: input.priority };
  });
}

function specOf(
  input: BatchInput,
  { project, profiles, title, entries, verify, readyBy }: Backlog,
): BatchSpec & { skipped: Skipped[] } {
  const { chosen, skipped } = selectEntries(entries);
  const items = chosen.map((entry): Item => {
    const { key, prompt, issue, handover, taskId, needs } = entry;
    const overrides = agentFor(entry, input, profiles);
    return { key, title: titleFor(entry), prompt, issue, handover, taskId, needs, overrides };
  });
  return {
    type: 'batch',
    title: title ?? titleOfAll(items),
    ...SourceSpec.parse({ ...project, ref: input.ref ?? null, snapshotId: null, issue: null }),
    items,
    skipped,
    verify,
    require: input.require ?? [],
    approvers: input.approvers ?? null,
    concurrency: input.concurrency ?? null,
    budgetUsd: input.budget?.usd ?? null,
    readyBy,
    land: input.land ?? 'pull_request',
  };
}

function titleOfAll([first, ...others]: Item[]): string {
  if (!first) return 'Nothing to do';
  return others.length > 0 ? `${titleOf(first.title)}, and ${others.length} more` : first.title;
}

function whyNothing({ label }: BatchInput, skipped: Skipped[]): string {
  if (skipped.length > 0) return `There is nothing to do, since all is skipped. ${describeSkipped(skipped)}`;
  return label ? `No open issue has the label ${label}.` : 'The task has no subtasks.';
}

import type { Item } from '../../domain/batch/batch';
import { changedItem, type ItemChanges } from '../../domain/batch/item-actions';
import { pick } from '../../domain/common/pick';
import { ProofOutput } from '../../domain/proof/output';
import { type Feedback, feedbackOfClash } from '../../domain/run/feedback';
import type { RunInput } from '../../domain/run/run';
import { SourceSpec, type WorkflowSpec } from '../../domain/run/spec';
import type { Started, StoredRun } from '../../domain/run/stored';
import { itemWorkflow } from '../../domain/workflow/built-in';
import type { SentBack } from '../../domain/workflow/combination';
import { identityOf } from '../../domain/workflow/definition';
import { loadItemRows, selectOutputsAt } from '../../store/batch-items';
import type { Db } from '../../store/database';
import { loadProfiles } from '../../store/profiles';
import { createChild } from '../workflows/create-child';
import { agentToSendBack, resumptionOf } from '../workflows/sent-back';

export type Batch = StoredRun<'batch'>;

export interface ItemStart extends Started, Pick<RunInput, 'revision'> {
  /** The commands that are red on the origin. */
  mayFail: string[];
  sentBack?: Omit<SentBack, 'agentRunId'>;
  feedback?: Feedback;
  /** Default: the item's last row. */
  follows?: string[];
  /** For this visit only, except for the budget. */
  changes?: ItemChanges;
  /** To reuse the steps of an earlier visit. */
  replay?: Pick<StoredRun, 'replayOfRunId' | 'replayPath'>;
}

/** Creates the item's next visit. The caller holds the tree's lock. */
export async function enterItem(tx: Db, batch: Batch, key: string, start: ItemStart): Promise<StoredRun> {
  const rows = await loadItemRows(tx, batch.id, key);
  const item = [...rows.map(changesIn), start.changes ?? {}].reduce(changedItem, itemOf(batch, key));
  const visits = rows.filter(({ kind }) => kind === 'workflow');
  const last = visits.at(-1);
  const agent = start.sentBack && last && (await agentToSendBack(tx, last));
  const sentBack = start.sentBack && agent && { ...start.sentBack, agentRunId: agent.id };

  const spec = await specOf(tx, batch, item, { ...start, mayFail: await stillRed(tx, batch, start) });
  const input: RunInput = {
    inputs: { ...pick(item, 'title', 'prompt'), event: {} },
    handover: item.handover,
    feedback: start.feedback ?? (sentBack?.cause === 'clash' ? feedbackOfClash(sentBack) : undefined),
    revision: start.revision,
    sentBack,
  };
  return createChild(tx, batch, {
    kind: 'workflow',
    ...placeAfter(key, rows),
    ...(start.follows && { follows: start.follows }),
    visit: visits.length + 1,
    spec,
    input,
    ...pick(start, 'originCommit', 'baseCommit'),
    ...(await resumptionOf(tx, batch, spec, input)),
    ...start.replay,
  });
}

/** What an earlier row of an item settles for its later visits. */
function changesIn({ kind, spec, output }: StoredRun): ItemChanges {
  if (spec.type === 'workflow') return { budget: spec.overrides?.budget };
  return kind === 'human' && output ? output : {};
}

/** An item answers for a command that is known to pass where it begins, since those under it have mended that. */
async function stillRed(
  db: Db,
  batch: Batch,
  { mayFail, baseCommit, originCommit }: ItemStart,
): Promise<string[]> {
  if (mayFail.length === 0 || baseCommit === originCommit) return mayFail;
  const outputs = await selectOutputsAt(db, batch.id, baseCommit);
  const commands = outputs.flatMap((output) => ProofOutput.safeParse(output).data?.commands ?? []);
  return mayFail.filter((red) => !commands.some(({ name, passed }) => name === red && passed));
}

export function itemOf({ id, spec }: Batch, key: string): Item {
  const item = spec.items.find((each) => each.key === key);
  if (!item) throw new Error(`The batch ${id} has no item ${key}`);
  return item;
}

export function placeAfter(
  key: string,
  rows: StoredRun[],
): Pick<StoredRun, 'attempt' | 'follows'> & { nodeId: string } {
  return { nodeId: key, attempt: rows.length + 1, follows: rows.slice(-1).map(({ id }) => id) };
}

async function specOf(db: Db, batch: Batch, item: Item, start: ItemStart): Promise<WorkflowSpec> {
  const { items, verify, require } = batch.spec;
  const { title, issue, overrides, needs } = item;
  const profile = (await loadProfiles(db, batch)).find(({ id }) => id === overrides.profileId);
  const isScript = (overrides.agent ?? profile?.agent) === 'command';
  const cause = start.sentBack?.cause;
  const body = itemWorkflow({
    script: isScript ? { profile: profile?.name } : undefined,
    require,
    returnsFindings: cause !== 'clash' && cause !== 'together',
  });
  const usd = overrides.budget?.usd;
  const standsOn = items.filter(({ key }) => needs.includes(key)).map((each) => pick(each, 'key', 'title'));
  return {
    type: 'workflow',
    title,
    ...SourceSpec.parse({ ...batch.spec, issue }),
    overrides,
    workflow: identityOf(body),
    node: { kind: 'workflow', name: item.key, routes: [], used: usd ? { ...body, budget: { usd } } : body },
    batchItem: { standsOn, verify, mayFail: start.mayFail, since: start.baseCommit },
  };
}

// All that the planner knows of a batch: a few settings, and a few fields of each child.
import type { Run } from '../run/run';
import type { Combination, SentBack } from '../workflow/combination';
import type { BatchSettings, Item } from './batch';
import type { Decided, Offer } from './offer';

/** The `nodeId`s of the children that are no items. No key begins with `_`. */
export const CHILDREN = {
  base: '_base',
  candidate: '_combine',
  approved: '_approved',
  verification: '_verify',
  approval: '_approval',
  landing: '_landing',
} as const;

/** With an item's key after it: the combination of the items that it needs. */
export const NEEDS_OF = '_needs.';

export interface Row extends Pick<Run, 'status' | 'outcome' | 'failure' | 'decidedBy' | 'pullRequest'> {
  /** For a row that was taken over from an earlier batch, the original's. Specs and outputs name that one. */
  id: string;
  ownId: string;
  nodeId: string;
  position: number;
  originCommit: string;
  baseCommit: string;
  commit: string | null;
  costUsd: number;
  isCancelled: boolean;
  createdAt: number;
  finishedAt: number | null;
  /** Of a row that was taken over. */
  originalFinishedAt: number | null;
}

export interface Visit extends Row {
  kind: 'workflow';
  cause: SentBack['cause'] | null;
  /** Is read only while it is open, like its question. */
  conflicts: string[] | null;
  question: string | null;
}

/** Beside its visits, an item has a person's `retry` or `cancel`, and an end where it could not be mended. */
export type ItemRow = Visit | (Row & { kind: 'human' | 'end'; comment: string | null });

export interface VerificationRow extends Row {
  unverified: string[];
  afresh: true | null;
}

/** Only one that can still matter is read with its details. */
export interface CombinationRow extends Row {
  runIds: string[] | null;
  output: Combination | null;
}

export interface ApprovalRow extends Row {
  /** Is read only for the latest. */
  offer: Offer | null;
  decided: Decided | null;
}

export interface LandingRow extends Row {
  round: number;
  waived: string[];
  items: { key: string; runId: string }[];
}

export type ItemHead = Pick<Item, 'key' | 'title' | 'needs' | 'issue'>;

export interface BatchHead extends Pick<BatchSettings, 'land' | 'concurrency' | 'budgetUsd' | 'readyBy'> {
  items: ItemHead[];
  originCommit: string | null;
  spentUsd: number;
  status: Run['status'];
  isCancelled: boolean;
  finishedAt: number | null;
  /** Why it could not go on, if it ended as `partial` for that. */
  stall: string | null;
}

export interface BatchRows extends BatchHead {
  all: Row[];
  /** By `nodeId`, and like every list here in order of creation. */
  byNode: Map<string, Row[]>;
}

export function batchRows(head: BatchHead, all: Row[]): BatchRows {
  const byNode = new Map<string, Row[]>();
  for (const row of all) {
    if (!byNode.has(row.nodeId)) byNode.set(row.nodeId, []);
    byNode.get(row.nodeId)?.push(row);
  }
  return { ...head, all, byNode };
}

/** A row's name says which details it was read with. */
function named<Kind extends Row>(): (rows: BatchRows, nodeId: string) => Kind[] {
  return ({ byNode }, nodeId) => (byNode.get(nodeId) ?? []) as Kind[];
}

export const rowsOfItem = named<ItemRow>();
export const combinationsNamed = named<CombinationRow>();

export function approvalsOf(rows: BatchRows): ApprovalRow[] {
  return named<ApprovalRow>()(rows, CHILDREN.approval);
}

export function landingsOf(rows: BatchRows): LandingRow[] {
  return named<LandingRow>()(rows, CHILDREN.landing);
}

export function verificationsOf(rows: BatchRows): VerificationRow[] {
  return named<VerificationRow>()(rows, CHILDREN.verification);
}

/** Not those of an earlier batch, whose base is of no use to this one. */
export function basesOf(rows: BatchRows): VerificationRow[] {
  return named<VerificationRow>()(rows, CHILDREN.base).filter(isOwn);
}

export function isOwn({ id, ownId }: Row): boolean {
  return id === ownId;
}

export function isOpen({ finishedAt }: Row): boolean {
  return finishedAt === null;
}

/** When it first ended, in whichever batch. */
export function endedAt({ originalFinishedAt, finishedAt }: Row): number | null {
  return originalFinishedAt ?? finishedAt;
}

export function isVisit(row: ItemRow): row is Visit {
  return row.kind === 'workflow';
}

/** Whether the batch sent it back, and not a person or the forge. */
export function isMending({ cause }: Visit): boolean {
  return cause === 'clash' || cause === 'together';
}

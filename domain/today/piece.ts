// What the rows of Today are made from.
import type { ItemStanding } from '../batch/view';
import type { FollowedPullRequest } from '../pull-request/followed';
import type { StoredRun } from '../run/stored';
import type { Work } from './today';

/** Which work is shown, beside all that waits for a person or is under way. */
export interface Span {
  /** Empty is all. */
  projectIds: string[];
  endedSince: Date;
  failedSince: Date;
}

/** A first root run with all its successors. */
export interface Piece extends Pick<Work, 'id' | 'title' | 'attempts' | 'totalCostUsd' | 'unpricedRuns'> {
  runIds: string[];
  /** One that is under way, or else the last. */
  latestId: string;
  /** The last that links a pull request. */
  published: { runId: string; number: number; url: string } | null;
  isArchived: boolean;
}

export interface ItemFigures extends Pick<
  Work,
  'attempts' | 'changes' | 'totalCostUsd' | 'unpricedRuns' | 'at'
> {
  /** Its latest visit that ran. */
  visitId: string;
}

export interface LandingEnd {
  at: string;
  hasFailed: boolean;
}

export interface TakenDefault {
  pieceId: string;
  /** In a batch, the item's. */
  key: string | null;
  question: string;
  answer: string;
}

/** What is known of one piece of work. */
export interface Facts {
  piece: Piece;
  latest: StoredRun;
  /** Its approvals, its agents with a question and a landing that the forge holds up, the oldest first. */
  waiting: StoredRun[];
  /** If it is a batch. */
  items?: ItemStanding[];
  /** By an item's key. */
  leftOutAt?: Map<string, string>;
}

/** What is known of all of them. */
export interface Surroundings extends Span {
  /** By URL. */
  pullRequests: Map<string, FollowedPullRequest>;
  /** By the id of the item's row. */
  figures: Map<string, ItemFigures>;
  /** By the id of a landing. */
  landings: Map<string, LandingEnd>;
  /** By subject. */
  dismissedAt: Map<string, string>;
}

export function itemWorkId(pieceId: string, key: string): string {
  return `${pieceId}:${key}`;
}

export function issueSubject(projectId: string, number: number): string {
  return `${projectId}#${number}`;
}

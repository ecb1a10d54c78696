// What the planner can ask for. operations/batches/ carries it out.
import type { Failure } from '../run/failure';
import type { RunEnd } from '../run/stored';
import type { Patch } from '../workflow/combination';
import type { LandingSpec } from './landing';
import type { Offer } from './offer';
import type { Row } from './rows';

/** A verified commit of the base branch, and the commands that are red on it. */
export interface OnBase {
  originCommit: string;
  mayFail: string[];
}

export type Move =
  /** The planner needs to know the commit that the base branch is at. */
  | { type: 'lookUp' }
  | { type: 'verifyBase'; commit: string }
  | ({ type: 'work'; key: string; baseCommit: string } & OnBase)
  | { type: 'combine'; nodeId: string; title: string; originCommit: string; patches: Patch[] }
  | ({ type: 'verify'; title: string; combinationId: string; commit: string; afresh?: true } & OnBase)
  /** Without a `verificationId`, the item clashes. */
  | ({ type: 'sendBack'; key: string; why: string; combinationId: string; verificationId?: string } & OnBase)
  | { type: 'leaveOut'; key: string; originCommit: string; failure: Failure }
  | { type: 'ask'; originCommit: string; commit: string; offer: Offer; reason: string | null }
  | { type: 'land'; originCommit: string; commit: string; spec: LandingSpec }
  | { type: 'cancel'; rows: Row[]; reason: string }
  | { type: 'end'; end: RunEnd }
  | { type: 'wait'; until?: number }
  /** A rule cannot go on. The batch ends for that reason once nothing else is under way. */
  | { type: 'stall'; failure: Failure };

export type MoveOf<Type extends Move['type']> = Extract<Move, { type: Type }>;

export const WAIT: Move = { type: 'wait' };

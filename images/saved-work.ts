// What the runner leaves for the worker beside the bundle.
import { OUT } from './layout';

export const LEFTOVERS = `${OUT}/leftovers`;
/** A `SaveReport` as JSON. Empty when there is nothing to tell. */
export const REPORT_FILE = `${LEFTOVERS}/report.json`;

/** Of the report's leftovers, counted from 1. */
export function patchFile(number: number): string {
  return `${LEFTOVERS}/${number}.patch`;
}

export const MAX_LEFTOVERS = 100;

/** The place of a leftover that belongs to the run's own work, which is then not whole. */
export const OWN_WORK = "the run's own work";

export interface Leftover {
  place: string;
  baseCommit: string;
  /** Of its patch, as `git diff --shortstat` prints it. Empty if it has none. */
  shortstat: string;
  /** `files` are the first of `count`. */
  notKept: { reason: 'too_large' | 'unreadable'; files: string[]; count: number } | null;
}

export interface SaveReport {
  notices: string[];
  leftovers: Leftover[];
  /** Conflicts with the base branch that have no markers, and that the agent did not touch. */
  unresolved?: string[];
}

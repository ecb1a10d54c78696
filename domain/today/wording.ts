// Today in words that fit a page, a terminal and a message.
import { counted } from '../common/text';
import { PASSED } from '../receipt/wording';
import type { Section, Today, Work, WorkState } from './today';

export const SECTION_NAMES: Record<Section, string> = {
  ready: 'Ready to land',
  questions: 'Questions',
  failed: 'Could not be done',
  working: 'Still working',
  landed: 'Landed',
  finished: 'Also finished',
};

export const STATE_NAMES: Record<WorkState, string> = {
  approval: 'Waits for approval',
  offered: 'Ready',
  pull_request: 'Pull request open',
  asking: 'Has a question',
  failed: 'Failed',
  blocked: 'Blocked',
  left_out: 'Left out',
  landed_unverified: 'Landed unverified',
  working: 'Working',
  waiting: 'Waiting',
  landed: 'Landed',
  done: 'Done',
  unchanged: 'Changed nothing',
  rejected: 'Rejected',
  closed: 'Closed without merging',
  cancelled: 'Cancelled',
};

/** Such as "3 ready to land, 1 question, 2 landed". Empty if there is nothing. */
export function summarizeToday({ ready, questions, failed, working, landed, finished }: Today): string {
  return [
    ready.length && `${ready.length} ready to land`,
    questions.length && counted(questions.length, 'question'),
    failed.length && `${failed.length} could not be done`,
    working.length && `${working.length} still working`,
    landed.length && `${landed.length} landed`,
    finished.length && `${finished.length} finished`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** The findings that a person should read before landing the work. */
export function warningsOf({ findings }: Pick<Work, 'findings'>): Work['findings'] {
  return findings.filter(({ level }) => level === 'failed' || level === 'warning');
}

/** The warnings, and the verdict even if it is good. The rest is on the work's own page. */
export function mainFindingsOf(work: Pick<Work, 'findings'>): Work['findings'] {
  return [...warningsOf(work), ...work.findings.filter(({ text }) => text === PASSED)];
}

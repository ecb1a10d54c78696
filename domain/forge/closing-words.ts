// A forge acts on "Fixes #7" in a commit or a pull request's title, and a title may be a stranger's.
import type { SourcedRun } from '../run/stored';

const KEYWORD =
  /\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|(?:implement|reopen)(?:s|ed|ing)?)/;
const REFERENCE = /[\w./-]*[#!]\d+|G[HL]-\d+|\[issue:\S+]|https?:\/\/\S+\/\d+/;
const CLOSING = new RegExp(`(${KEYWORD.source})[:\\s]+((?:issues?\\s+)?(?:${REFERENCE.source}))`, 'gi');

/** A member who typed "Fix #12" meant it. The title of work on an issue, or for an event, may have come from there. */
export function titleOfWork(
  title: string,
  { spec, triggerKind }: Pick<SourcedRun, 'spec' | 'triggerKind'>,
): string {
  const isTyped =
    title === spec.title && !spec.issue && (triggerKind === 'manual' || triggerKind === 'schedule');
  return isTyped ? title : closingNothing(title);
}

/** The reference stays, and only links its issue. */
export function closingNothing(title: string): string {
  return title.replace(CLOSING, '$1 (see $2)');
}

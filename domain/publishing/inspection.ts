// What must not be pushed until a person has seen it: secrets, tokens and changes to the CI's files.
import { RunFault } from '../run/failure';
import { shorten, someOf, storable } from '../common/text';
import { maskTokens } from '../tokens/mask';

export const MAX_FINDINGS = 100;
const NAMED_IN_FAILURE = 3;
const MAX_PATH_LENGTH = 120;

/** A token or a private key, without its value. */
export interface Finding {
  kind: string;
  commit: string;
  /** Null for a commit's message, or a file's name. */
  path: string | null;
}

/** What was found in the commits that a push would add to the remote. */
export interface Inspection {
  /** The name of a stored secret that they hold. */
  secret?: string;
  findings: Finding[];
  ciFiles: string[];
}

/** A person can approve CI files and pass tokens as test fixtures. A stored secret is never pushed. */
export function reasonNotToPush(
  { secret, findings, ciFiles }: Inspection,
  { passesFixtures, isApproved }: { passesFixtures: boolean; isApproved: boolean },
): RunFault | undefined {
  if (secret) return new RunFault('secret_in_work', `The commits contain the secret ${secret}`);

  const unapproved = isApproved ? '' : firstFew(ciFiles.map(describePath));
  if (findings.length > 0 && !passesFixtures) {
    const found = firstFew(findings.map(describeFinding));
    // Passing the fixtures also approves the CI files, so the message names them.
    const also = unapproved && `. The work also changes the CI's own files: ${unapproved}`;
    return new RunFault(
      'token_in_work',
      `Nothing was pushed, since the commits add what looks like a token or a private key: ${found}${also}`,
    );
  }
  if (!unapproved) return undefined;
  return new RunFault(
    'ci_unapproved',
    `Nothing was pushed, since no person has approved this commit, and it changes the CI's own files: ${unapproved}`,
  );
}

export function listFindings(findings: Finding[]): string {
  const more = findings.length >= MAX_FINDINGS ? ['There may be more: the list ends here.'] : [];
  return [...findings.map(describeFinding), ...more].join('\n');
}

function describeFinding({ kind, commit, path }: Finding): string {
  return `${kind} in ${path === null ? "the message or a file's name" : describePath(path)} (commit ${commit})`;
}

function describePath(path: string): string {
  return shorten(storable(maskTokens(path)).replace(/[\p{Cc}`]/gu, ' '), MAX_PATH_LENGTH);
}

function firstFew(names: string[]): string {
  return someOf(names.slice(0, NAMED_IN_FAILURE), names.length);
}

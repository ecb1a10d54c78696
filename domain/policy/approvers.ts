// Who may say yes at an approval. Whoever may decide it may always say no.
import { counted } from '../common/text';
import { isApprover, mayAct, type Member } from '../people/people';
import type { Run } from '../run/run';
import { mayMeanYes } from '../workflow/trail';

const MAX_NAMED = 5;

type Limited = Pick<Run, 'whoMayApprove'>;

export const NOBODY_ELSE =
  "The project's review policy asks for an approver who did not start the work, and everybody who may decide has had a hand in it.";

export const NO_WAIVER =
  "The project's review policy asks for a passed proof, so nobody can approve work with a command that is unverified. Send an item back to turn it green, or reject the items, mend the base branch and replay the batch.";

export function othersAmong(
  members: Member[],
  approvers: string[] | null,
  starters: { name: string }[],
): string[] {
  return members
    .filter(({ name, role }) => mayAct(role, 'member') && isApprover({ approvers }, name))
    .map(({ name }) => name)
    .filter((name) => !starters.some((starter) => starter.name === name));
}

export function mayApprove({ whoMayApprove }: Limited, name: string): boolean {
  return whoMayApprove?.includes(name) ?? true;
}

export function mayChoose(approval: Limited, choices: string[], name: string, choice: string): boolean {
  return mayApprove(approval, name) || !mayMeanYes(choices, choice);
}

/** Undefined if the policy sets no limit, or if nobody is left, which the run's `warning` then says. */
export function describeApprovers({ whoMayApprove: names }: Limited): string | undefined {
  if (!names?.length) return undefined;
  const rest = names.length > MAX_NAMED ? [counted(names.length - MAX_NAMED, 'other')] : [];
  const anyOf = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format([
    ...names.slice(0, MAX_NAMED),
    ...rest,
  ]);
  return `By the project's review policy, only ${anyOf} may approve this.`;
}

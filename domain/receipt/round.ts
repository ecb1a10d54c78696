import { decidedIn } from '../batch/offer';
import { type Finding, LEVELS } from '../proof/output';
import type { StoredRun } from '../run/stored';
import { type Evidence, evidenceOf } from './evidence';
import type { ItemEntry, Receipt } from './receipt';

type Waivers = NonNullable<Receipt['waived']>;

/** `judges` are a round's verification and approvals. The findings also say which items need a closer look. */
export function roundEvidence(
  commit: string,
  judges: StoredRun[],
  items: Pick<ItemEntry, 'key' | 'findings'>[],
  waivers: Waivers,
): Evidence & { waived: Waivers } {
  const together = evidenceOf(
    commit,
    judges.map((run) => ({ path: run.id, run })),
  );
  const unverified = together.findings.find(({ key }) => key === 'unverified')?.names ?? [];
  const findings = [...together.findings, ...doubtsAbout(items)];
  // Who approved a subset has not approved this commit.
  const ticked = new Set(judges.flatMap((run) => decidedIn(run)?.items.map(({ key }) => key) ?? []));
  const isApproved = items.every(({ key }) => ticked.has(key));
  return {
    ...together,
    approvers: isApproved ? together.approvers : [],
    findings: LEVELS.flatMap((level) => findings.filter((finding) => finding.level === level)),
    waived: unverified.flatMap((name) => waivers.findLast(({ command }) => command === name) ?? []),
  };
}

/** Each doubt once, with the keys of the items that raise it. What is unverified is judged on the whole. */
function doubtsAbout(items: Pick<ItemEntry, 'key' | 'findings'>[]): Finding[] {
  const doubts = new Map<string, Finding>();
  for (const item of items) {
    for (const { key, level, text } of item.findings) {
      if (key === 'unverified' || level === 'good' || level === 'note') continue;
      const doubt = doubts.get(text) ?? { key, level, text: `${text}, in these items`, names: [] };
      doubts.set(text, { ...doubt, names: [...doubt.names, item.key] });
    }
  }
  return [...doubts.values()];
}

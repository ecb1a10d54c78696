// A receipt in plain words, the worst first.
import { counted, shorten, someOf } from '../common/text';
import { describePolicy } from '../policy/policy';
import { describeFinding } from '../proof/findings';
import type { Finding } from '../proof/output';
import { ranCommands, type Receipt } from './receipt';

/** As a finding, with `failed` as a level above them all. */
export type Line = Omit<Finding, 'key' | 'level'> & { level: Finding['level'] | 'failed' };

type Judged = Pick<Receipt, 'verdict' | 'gates' | 'findings'> & Partial<Pick<Receipt, 'defaults' | 'policy'>>;

export const CLAIM = "The agent's claim";

export const PASSED = 'Passed';

export const MARKS: Record<Line['level'], string> = {
  failed: '✗',
  warning: '!',
  unknown: '?',
  note: '·',
  good: '✓',
};

const MAX_CLAIM_LENGTH = 600;
const MAX_QUESTION_LENGTH = 70;

/** The verdict stands among the findings, so that a pass never comes before a warning. */
export function linesOf(receipt: Judged): Line[] {
  const verdict = verdictLine(receipt);
  const found = [...defaultLines(receipt), ...receipt.findings];
  const lines = verdict.level === 'good' ? [...found, verdict] : [verdict, ...found];
  return [...lines, ...policyLines(receipt)];
}

function policyLines({ policy }: Judged): Line[] {
  return policy
    ? [{ level: 'good', text: `Met the review policy, with ${describePolicy(policy)}`, names: [] }]
    : [];
}

export function defaultLines({ defaults = [] }: Pick<Judged, 'defaults'>): Omit<Finding, 'key'>[] {
  const names = defaults.map(
    ({ question, answer }) =>
      `${shorten(question, MAX_QUESTION_LENGTH)} → ${shorten(answer, MAX_QUESTION_LENGTH)}`,
  );
  const text = "Nobody answered the agent's question, so it took its default";
  return names.length > 0 ? [{ level: 'warning', text, names }] : [];
}

function verdictLine({ verdict, gates }: Judged): Line {
  if (verdict === 'unverified') {
    return { level: 'warning', text: 'Nothing was verified', detail: whyUnverified(gates), names: [] };
  }
  const telling = gates.filter(
    (gate) => ranCommands(gate) && (verdict === 'verified' || gate.verdict !== 'passed'),
  );
  const names = telling.flatMap(({ name, commands, proof }) => {
    const judged = commands.filter((command) => !proof?.unverified?.includes(command.name));
    const own = judged.filter(({ passed }) => verdict === 'verified' || !passed);
    return own.length > 0 ? own.map((command) => command.name) : name;
  });
  if (verdict === 'verified') return { level: 'good', text: PASSED, names: [...new Set(names)] };
  const text = telling.every((gate) => gate.verdict === 'cancelled') ? 'Did not finish' : 'Did not pass';
  return { level: 'failed', text, names: [...new Set(names)] };
}

function whyUnverified(gates: Receipt['gates']): string {
  const gate = gates.find(({ verdict }) => verdict === 'unverified');
  if (!gate) return 'No gate has run a command on this commit.';
  return gate.commands.length > 0 ? 'Every command is red.' : 'The project has no command that verifies it.';
}

/** A name may hold a line break, and must not be able to add a line of its own. */
export function describeLine(line: Line): string {
  return `${MARKS[line.level]} ${describeFinding(line).replace(/\s+/g, ' ')}`;
}

/** Each of its lines is marked as a quote, so that none can pass for a finding. */
export function quoteClaim(claim: string, maxLength = MAX_CLAIM_LENGTH): string {
  return `${CLAIM}:\n${shorten(claim.trim(), maxLength).replace(/^/gm, '> ')}`;
}

/** For a chat, a mail or a model. */
export function describeReceipt(receipt: Judged & Pick<Receipt, 'claim'>): string {
  const lines = linesOf(receipt).map(describeLine).join('\n');
  return receipt.claim ? `${lines}\n\n${quoteClaim(receipt.claim)}` : lines;
}

/** For a pick in a chat or a mail. The claims are left out, for the room that they take. */
export function describeCandidate(name: string, receipt: Judged): string {
  return [`${name}:`, ...linesOf(receipt).map(describeLine)].join('\n');
}

/** For a commit status, which has room for the verdict and one finding. */
export function summarizeReceipt(receipt: Judged): string {
  const { text, names } = verdictLine(receipt);
  const warnings = receipt.findings.filter(({ level }) => level === 'warning').length;
  const verdict = `${text}${warnings > 0 ? `, with ${counted(warnings, 'warning')}` : ''}`;
  const named = shorten(someOf(names.slice(0, 3), names.length), 40);
  const unverified = receipt.findings.find(({ key }) => key === 'unverified');
  if (unverified) return `${verdict} (${named}). Unverified: ${unverified.names.join(', ')}.`;
  const worst = receipt.findings.at(0);
  return `${verdict} (${named}).${worst ? ` ${worst.text}.` : ''}`;
}

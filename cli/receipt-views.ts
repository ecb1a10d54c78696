// A receipt in a terminal.
import type { Receipt } from '../domain/receipt/receipt';
import { describeLine, linesOf, quoteClaim } from '../domain/receipt/wording';
import { type Paint, printable } from './output';
import { details, formatTotalCost } from './render';

const COLOURS = { failed: 'red', warning: 'yellow', unknown: 'reset', note: 'dim', good: 'green' } as const;

/** To follow a question, so each line begins with a line break. */
export function renderEvidence(receipt: Receipt, paint: Paint): string {
  const claim = receipt.claim ? [paint.dim(quoteClaim(printable(receipt.claim)))] : [];
  return `\n${[renderFindings(receipt, paint), ...claim].join('\n').replace(/^/gm, '  ')}`;
}

/** To follow the line that names a candidate of a pick. */
export function renderCandidate(receipt: Receipt | undefined, paint: Paint): string {
  return receipt ? `\n${renderFindings(receipt, paint).replace(/^/gm, '    ')}` : '';
}

export function renderReceipt(receipt: Receipt, paint: Paint): string {
  const { commit, tree, verdict, gates, decisions, artifacts, models, claim } = receipt;
  const gateLines = gates.flatMap(({ name, verdict, image, commands }) => [
    `${name}: ${verdict}${image ? `, in ${image}` : ''}`,
    ...commands.map(({ command }) => `  $ ${command.trim().replaceAll('\n', '\n    ')}`),
  ]);
  const lines = (texts: string[]): string => printable(texts.join('\n'));
  const facts = details(paint, {
    Verdict: verdict,
    Commit: commit,
    Tree: tree,
    Findings: renderFindings(receipt, paint),
    Gates: lines(gateLines),
    Decisions: lines(
      decisions.map(({ name, by, choice }) => `${name}: ${by ? `${by} chose ` : ''}${choice}`),
    ),
    Artifacts: lines(artifacts.map(({ sha256, name }) => `${sha256}  ${name}`)),
    Models: printable(models.join(', ')),
    Cost: formatTotalCost(receipt),
  });
  return claim ? `${facts}\n\n${quoteClaim(printable(claim), Infinity)}` : facts;
}

function renderFindings(receipt: Receipt, paint: Paint): string {
  return linesOf(receipt)
    .map((line) => paint[COLOURS[line.level]](printable(describeLine(line))))
    .join('\n');
}

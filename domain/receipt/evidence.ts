// From the runs that judged a commit to its receipt's verdict.
import { isDeepStrictEqual } from 'node:util';
import { findingsOf, proofOf } from '../proof/findings';
import { type Finding, LEVELS } from '../proof/output';
import { nameOfChoice } from '../run/candidates';
import type { StoredRun } from '../run/stored';
import { afterHuman, EMPTY_TRAIL } from '../workflow/trail';
import { type DecisionEntry, GateEntry, ranCommands, type Receipt } from './receipt';

export type Evidence = Pick<Receipt, 'verdict' | 'findings' | 'gates' | 'approvers' | 'decisions'>;

/** A finished gate or human run. The visits, tries and rechecks of one node have the same `path`. */
export interface Judge {
  path: string;
  run: StoredRun;
}

/** `judges` are in the order in which they ran. */
export function evidenceOf(commit: string, judges: Judge[]): Evidence {
  const latest = [...new Map(judges.map((judge) => [judge.path, judge])).values()];
  const gates = latest.flatMap(({ run }) => gateEntryOf(run) ?? []);
  const decisions = latest.flatMap(({ run }) => decisionOf(run, commit) ?? []);
  const findings = [...flakyGates(latest, judges), ...latest.flatMap(({ run }) => findingsOf(run))];
  const distinct = [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
  return {
    verdict: verdictOf(gates),
    findings: LEVELS.flatMap((level) => distinct.filter((finding) => finding.level === level)),
    gates,
    approvers: [...new Set(decisions.flatMap(({ by, approves }) => (approves && by) || []))],
    decisions,
  };
}

function verdictOf(gates: GateEntry[]): Receipt['verdict'] {
  const ran = gates.filter(ranCommands);
  if (ran.length === 0) return 'unverified';
  return ran.every(({ verdict }) => verdict === 'passed') ? 'verified' : 'failed';
}

function gateEntryOf(run: StoredRun): GateEntry | undefined {
  const { id: runId, title: name, spec, status, outcome, image } = run;
  const verdict =
    status === 'succeeded' ? 'passed' : GateEntry.shape.verdict.catch('failed').parse(outcome ?? status);
  const entry = { runId, name, verdict, image } as const;
  switch (spec.type) {
    case 'sandbox': {
      const passed = verdict === 'passed' || (verdict === 'failed' ? false : null);
      return { ...entry, type: 'run', commands: [{ name, command: spec.prompt, passed }] };
    }
    case 'proof': {
      const proof = proofOf(run);
      const commands = proof?.commands.map(({ runId, ...command }) => command) ?? [];
      const hasVerified = !proof?.unverified || proof.unverified.length < commands.length;
      return { ...entry, verdict: hasVerified ? verdict : 'unverified', type: 'prove', commands, proof };
    }
    case 'checks':
      return { ...entry, type: 'checks', commands: [] };
    default:
      return undefined;
  }
}

export function decisionOf(run: StoredRun, commit: string): DecisionEntry | undefined {
  const { id: runId, title: name, spec, outcome, decidedBy: by, finishedAt: at } = run;
  if (spec.type !== 'human' || !outcome || !at) return undefined;
  const choices = [...spec.choices, ...(spec.withheld ?? []).map(({ choice }) => choice)];
  const approves = spec.candidates
    ? spec.candidates.some((candidate) => candidate.key === outcome && candidate.commit === commit)
    : afterHuman(EMPTY_TRAIL, name, commit, choices, outcome).lastApproval?.passed === true;
  return { runId, name, by, choice: nameOfChoice(spec, outcome), approves, at };
}

function flakyGates(latest: Judge[], all: Judge[]): Finding[] {
  const failures = all.filter(({ run }) => run.outcome === 'failed' && run.type !== 'checks');
  const hasFailed = ({ path, run }: Judge): boolean =>
    failures.some((failure) => failure.path === path && isDeepStrictEqual(failure.run.spec, run.spec));
  const names = latest
    .filter((judge) => judge.run.status === 'succeeded' && hasFailed(judge))
    .map(({ run }) => run.title);
  const text = 'A gate is flaky, and has failed on this commit too';
  return names.length > 0 ? [{ key: 'flaky', level: 'warning', text, names }] : [];
}

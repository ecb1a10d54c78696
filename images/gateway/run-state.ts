// What a run has done at the gateway. It is kept in the run's journal, which the worker reads and a restart replays.
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { Allowance } from '../../domain/usage/allowance';
import { tokensOf } from '../../domain/usage/budget';
import {
  type Halt,
  type JournalNote,
  type MeteredCall,
  parseJournal,
  type ModelStatus,
} from '../../domain/network/gateway';
import { parseJson } from '../../domain/common/json';
import { ALLOWANCES, JOURNALS } from '../layout';
import { isRevoked } from './grants';
import { replaceFile } from './replace-file';

const MAX_NOTED_REFUSALS = 50;
/** A call that the provider refuses is free, so no budget bounds how many an agent makes. */
const MAX_NOTED_FAILURES = 200;
/** The extension of the file, beside a journal, that holds the calls in flight. */
const OPEN_CALLS = '.open';

export class RunState {
  readonly spent = { usd: 0, tokens: 0 };
  halt?: Halt;
  modelCalled = false;
  callsInFlight = 0;
  /** Since when the model has given nothing but errors, by `awakeMs`. */
  failingSince?: number;

  readonly #refused = new Set<string>();
  readonly #openCalls = new Map<string, MeteredCall>();
  #failures = 0;
  #allowance?: Allowance | null;

  constructor(private readonly runId: string) {
    const journal = parseJournal(this.#read(JOURNALS));
    for (const note of journal) this.#apply(note);

    // The provider bills for a call that was in flight when the last gateway died.
    const left = (parseJson(this.#read(JOURNALS, OPEN_CALLS)) ?? []) as [string, MeteredCall][];
    for (const [id, call] of left) {
      const isCounted = journal.some((note) => note.kind === 'call' && note.id === id);
      if (!isCounted) this.note({ kind: 'call', id, ...call, estimated: true });
    }
  }

  /** Records what a call has cost so far, in case the gateway dies before its end. */
  trackCall(id: string, soFar: MeteredCall | undefined): void {
    if (soFar) this.#openCalls.set(id, soFar);
    else this.#openCalls.delete(id);
    replaceFile(join(JOURNALS, this.runId + OPEN_CALLS), JSON.stringify([...this.#openCalls]));
  }

  /** `call` is undefined for one that cost nothing. */
  closeCall(id: string, call: MeteredCall | undefined): void {
    if (call) this.note({ kind: 'call', id, ...call });
    this.trackCall(id, undefined);
  }

  note(note: JournalNote): void {
    if (this.#isRedundant(note)) return;
    this.#apply(note);
    appendFileSync(
      join(JOURNALS, this.runId),
      `\n${JSON.stringify({ ...note, at: new Date().toISOString() })}`,
    );
  }

  /** The worker's latest, or undefined while the grant's holds. Docker writes the file in steps, so a partial one is skipped. */
  allowance(): Allowance | null | undefined {
    const written = parseJson(this.#read(ALLOWANCES)) as Allowance | null | undefined;
    if (written !== undefined) this.#allowance = written;
    return this.#allowance;
  }

  modelStatus(): ModelStatus {
    return { halted: this.halt !== undefined, modelCalled: this.modelCalled };
  }

  #isRedundant(note: JournalNote): boolean {
    if (note.kind === 'failed') return this.#failures >= MAX_NOTED_FAILURES;
    if (note.kind !== 'refused') return note.kind === 'halt' && this.halt !== undefined;
    return this.#refused.has(note.rule ?? note.text) || this.#refused.size >= MAX_NOTED_REFUSALS;
  }

  #apply(note: JournalNote): void {
    if (note.kind === 'refused') return void this.#refused.add(note.rule ?? note.text);
    this.modelCalled = true;
    if (note.kind === 'halt') this.halt = note;
    if (note.kind === 'failed') this.#failures++;
    if (note.kind === 'call') {
      this.spent.usd += note.costUsd ?? 0;
      this.spent.tokens += tokensOf(note.usage);
    }
  }

  #read(folder: string, extension = ''): string {
    const file = join(folder, this.runId + extension);
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  }
}

const states = new Map<string, RunState>();

export function stateOf(runId: string): RunState {
  const state = states.get(runId) ?? new RunState(runId);
  states.set(runId, state);
  return state;
}

/** Loading a run's state counts the calls that the last gateway left open, even if the run makes no further call. */
export function countOpenCalls(): void {
  for (const { name, ext } of readdirSync(JOURNALS).map((file) => parse(file))) {
    if (ext === OPEN_CALLS) stateOf(name);
  }
}

export function dropEndedStates(): void {
  for (const runId of states.keys()) if (isRevoked(runId)) states.delete(runId);
}

// What a run has done at the gateway. Its journal is the truth: the worker reads it, and a restart replays it.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Allowance } from '../../domain/allowance';
import { tokensOf } from '../../domain/budget';
import { type Halt, type JournalNote, parseJournal, type Standing } from '../../domain/gateway';
import { parseJson } from '../../domain/json';
import { ALLOWANCES, JOURNALS } from '../layout';
import { isRevoked } from './grants';

const MAX_NOTED_REFUSALS = 50;

export class Account {
  readonly spent = { usd: 0, tokens: 0 };
  halt?: Halt;
  modelCalled = false;
  callsInFlight = 0;
  /** Since when the model has given nothing but errors, by `awakeMs`. */
  failingSince?: number;

  readonly #refused = new Set<string>();
  #allowance?: Allowance | null;

  constructor(private readonly runId: string) {
    for (const note of parseJournal(this.#read(JOURNALS))) this.#apply(note);
  }

  note(note: JournalNote): void {
    if (note.kind === 'halt' && this.halt) return;
    if (
      note.kind === 'refused' &&
      (this.#refused.has(note.rule) || this.#refused.size >= MAX_NOTED_REFUSALS)
    ) {
      return;
    }
    this.#apply(note);
    appendFileSync(
      join(JOURNALS, this.runId),
      `\n${JSON.stringify({ ...note, at: new Date().toISOString() })}`,
    );
  }

  /** Undefined until the worker has changed the grant's. Docker replaces the file in steps, so the last whole one counts. */
  allowance(): Allowance | null | undefined {
    const written = parseJson(this.#read(ALLOWANCES)) as Allowance | null | undefined;
    if (written !== undefined) this.#allowance = written;
    return this.#allowance;
  }

  standing(): Standing {
    return { halted: this.halt !== undefined, modelCalled: this.modelCalled };
  }

  #apply(note: JournalNote): void {
    if (note.kind === 'refused') return void this.#refused.add(note.rule);
    this.modelCalled = true;
    if (note.kind === 'halt') this.halt = note;
    if (note.kind === 'call') {
      this.spent.usd += note.costUsd ?? 0;
      this.spent.tokens += tokensOf(note.usage);
    }
  }

  #read(folder: string): string {
    const file = join(folder, this.runId);
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  }
}

const accounts = new Map<string, Account>();

export function accountOf(runId: string): Account {
  const account = accounts.get(runId) ?? new Account(runId);
  accounts.set(runId, account);
  return account;
}

export function closeEndedAccounts(): void {
  for (const runId of accounts.keys()) if (isRevoked(runId)) accounts.delete(runId);
}

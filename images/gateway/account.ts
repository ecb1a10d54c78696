// What a run has done at the gateway. Its journal is the truth: the worker reads it, and a restart replays it.
import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { Allowance } from '../../domain/usage/allowance';
import { tokensOf } from '../../domain/usage/budget';
import {
  type Halt,
  type JournalNote,
  type MeteredCall,
  parseJournal,
  type Standing,
} from '../../domain/network/gateway';
import { parseJson } from '../../domain/common/json';
import { ALLOWANCES, JOURNALS } from '../layout';
import { isRevoked } from './grants';

const MAX_NOTED_REFUSALS = 50;
/** The extension of the file, beside a journal, that holds the calls in flight. */
const OPEN_CALLS = '.open';

export class Account {
  readonly spent = { usd: 0, tokens: 0 };
  halt?: Halt;
  modelCalled = false;
  callsInFlight = 0;
  /** Since when the model has given nothing but errors, by `awakeMs`. */
  failingSince?: number;

  readonly #refused = new Set<string>();
  readonly #openCalls = new Map<string, MeteredCall>();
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
    const file = join(JOURNALS, this.runId);
    writeFileSync(`${file}.draft`, JSON.stringify([...this.#openCalls]));
    renameSync(`${file}.draft`, file + OPEN_CALLS);
  }

  /** `call` is undefined for one that cost nothing. */
  closeCall(id: string, call: MeteredCall | undefined): void {
    if (call) this.note({ kind: 'call', id, ...call });
    this.trackCall(id, undefined);
  }

  note(note: JournalNote): void {
    if (note.kind === 'halt' && this.halt) return;
    if (
      note.kind === 'refused' &&
      (this.#refused.has(note.rule ?? note.text) || this.#refused.size >= MAX_NOTED_REFUSALS)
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
    if (note.kind === 'refused') return void this.#refused.add(note.rule ?? note.text);
    this.modelCalled = true;
    if (note.kind === 'halt') this.halt = note;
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

const accounts = new Map<string, Account>();

export function accountOf(runId: string): Account {
  const account = accounts.get(runId) ?? new Account(runId);
  accounts.set(runId, account);
  return account;
}

/** At a start, so that the calls that the last gateway left open are counted even if their run makes no other. */
export function reopenAccounts(): void {
  for (const { name, ext } of readdirSync(JOURNALS).map((file) => parse(file))) {
    if (ext === OPEN_CALLS) accountOf(name);
  }
}

export function closeEndedAccounts(): void {
  for (const runId of accounts.keys()) if (isRevoked(runId)) accounts.delete(runId);
}
